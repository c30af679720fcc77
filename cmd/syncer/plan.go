package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"syncer/internal/config"
	"syncer/internal/plan"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show where rows would go: sizes, skew, hot keys, and what sharding costs each table",
		Long: "Route a sample of each source table by the file's layouts, writing nothing. Small tables are read whole.\n" +
			"Exit status: 0 planned, perhaps with warnings; 1 a row would stop its pipeline, or a table cannot be planned;\n" +
			"2 the file is wrong; 3 a source is unreachable.",
		Args: cobra.ExactArgs(1),
	}
	addJSONFlag(cmd)
	limits, flags := plan.DefaultLimits(), cmd.Flags()
	flags.IntVar(&limits.SampleRows, "sample", limits.SampleRows, "`rows` to read of each table")
	flags.Float64Var(&limits.Skew, "skew", limits.Skew, "warn of a shard over this `multiple` of the mean")
	flags.Float64Var(&limits.HotShare, "hot-share", limits.HotShare, "warn if ten keys hold over this `share` of the rows")
	flags.Int64Var(&limits.TableRows, "table-rows", limits.TableRows, "a table needs sharding above this many `rows`")
	flags.Int64Var(&limits.TableGigabytes, "table-gigabytes", limits.TableGigabytes, "a table needs sharding above this `size` on disk")
	flags.Int64Var(&limits.TableWrites, "table-writes", limits.TableWrites, "a table needs sharding above this many `rows` written a second")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if limits.SampleRows < 1000 || limits.SampleRows > 1_000_000 || limits.Skew < 1 || limits.HotShare < 0 || limits.HotShare > 1 {
			return exitWith(exitUsage, errors.New("give --sample from 1000 to 1000000, --skew of at least 1, and --hot-share from 0 to 1"))
		}
		file, err := config.Load(args[0])
		if err != nil {
			return err
		}
		made, err := plan.Make(cmd.Context(), file, limits)
		if err != nil {
			return err
		}
		return answer(cmd, made, slices.ContainsFunc(made.Tables, func(t *plan.Table) bool { return t.Unroutable > 0 }), made.Print)
	}
	return cmd
}
