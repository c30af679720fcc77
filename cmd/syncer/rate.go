package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newRateCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "rate PIPELINE ROWS_PER_SECOND|unlimited|default",
		Short: "Change how fast the copy may read, or return to the file's limit",
		Args:  cobra.ExactArgs(2),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		var rate *int
		switch n, err := strconv.Atoi(args[1]); {
		case args[1] == "default":
		case args[1] == "unlimited":
			rate = new(0)
		case err != nil || n <= 0:
			return exitWith(exitUsage, fmt.Errorf("the rate is %q; use a number of rows above 0, unlimited or default", args[1]))
		default:
			rate = &n
		}
		status, err := client.SetCopyRate(cmd.Context(), args[0], rate)
		if err != nil {
			return err
		}
		if status.CopyRate == 0 {
			return reportOrder(cmd, status, "the copy has no limit")
		}
		return reportOrder(cmd, status, fmt.Sprintf("the copy reads at most %d rows a second", status.CopyRate))
	})
}
