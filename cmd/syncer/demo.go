package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"syncer/internal/demo"
)

const fanOutRows = 20_000

func newDemoCommand() *cobra.Command {
	var rows int64
	var fanOut bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Move a busy orders table onto shards, on throwaway local servers",
		Long: "Start three MySQL servers on loopback, load orders, move them onto four shards under live writes,\n" +
			"kill syncer on the way, verify, move reads, cut over, roll back, compare every row, and remove it all again.\n" +
			"The mysqld is the one that SYNCER_MYSQLD names, or the one on PATH, or else conda-forge's,\n" +
			"which micromamba, mamba or conda installs into your cache directory.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if rows < 1 {
				return exitWith(exitUsage, fmt.Errorf("--rows is %d; give 1 or more", rows))
			}
			self, err := os.Executable()
			if err != nil {
				return fmt.Errorf("find this program: %w", err)
			}
			run := demo.Run
			if fanOut {
				if run = demo.FanOut; !cmd.Flags().Changed("rows") {
					rows = fanOutRows
				}
			}
			err = run(cmd.Context(), self, rows, cmd.OutOrStdout())
			if err != nil && cmd.Context().Err() != nil {
				return errors.New("the demo was interrupted")
			}
			return err
		},
	}
	cmd.Flags().Int64Var(&rows, "rows", 200_000, "orders to start with")
	cmd.Flags().BoolVar(&fanOut, "fan-out", false, fmt.Sprintf("show instead a seller's list and a search following %d orders through Kafka; installs OpenSearch likewise", fanOutRows))
	return cmd
}
