package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newAuditCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "audit",
		Short: "List who did what, for the last 1,000 actions",
		Args:  cobra.NoArgs,
	}, func(cmd *cobra.Command, client *api.Client, _ []string) error {
		audit, err := client.Audit(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd, audit, func(w io.Writer) {
			table := newColumns(w)
			fmt.Fprintln(table, "TIME\tACTION\tWHO")
			for _, a := range audit.Actions {
				fmt.Fprintf(table, "%s\t%s %s %s\t%s\n", a.At.Format(time.RFC3339), a.Verb, a.Object, a.Detail, a.Who)
			}
			table.Flush()
		})
	})
}
