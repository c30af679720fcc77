package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"syncer/internal/credentials"
)

func newCredentialsCommand() *cobra.Command {
	var operators, hosts []string
	cmd := &cobra.Command{
		Use:   "credentials DIR",
		Short: "Create the certificates and the token that a node needs beyond loopback",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			issued, err := credentials.Issue(args[0], operators, hosts)
			if err != nil {
				return exitWith(exitUsage, err)
			}
			return report(cmd, map[string][]credentials.Issued{"credentials": issued}, func(w io.Writer) { printIssued(w, issued) })
		},
	}
	addJSONFlag(cmd)
	cmd.Flags().StringSliceVar(&operators, "operator", []string{"admin"}, "`names` to issue client certificates for; they appear in the audit record")
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "`hosts` of the members, for other clients than syncer that verify a host name")
	return cmd
}

func printIssued(w io.Writer, issued []credentials.Issued) {
	advice := map[string]string{
		"authority": "keep it off the members; it is needed only to add operators",
		"member":    "copy it to every member: syncer run --credentials DIR",
		"operator":  "give it to that person: syncer status --credentials DIR",
	}
	table := newColumns(w)
	for _, i := range issued {
		outcome := "kept as it was"
		if i.Created {
			outcome = "created"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", i.Dir, outcome, advice[i.Role])
	}
	table.Flush()
}
