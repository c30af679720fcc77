package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/config"
	mysqlsink "syncer/sink/mysql"
)

func newKeptCommand() *cobra.Command {
	var within time.Duration
	var table string
	cmd := &cobra.Command{
		Use:   "kept FILE PIPELINE",
		Short: "Print the rows that repairs removed or overwrote, as SQL that puts them back",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := loadPipeline(args[0], args[1], table)
			if err != nil {
				return exitWith(exitUsage, err)
			}
			if len(p.To.MySQL) == 0 {
				return exitWith(exitUsage, fmt.Errorf("pipeline %s writes store %s, and only a MySQL store keeps what repairs replace", p.Name, p.To.Name))
			}
			since := time.Unix(0, 0)
			if within < 0 {
				return exitWith(exitUsage, errors.New("--within cannot be negative"))
			} else if within > 0 {
				since = time.Now().Add(-within)
			}
			return printKept(cmd, p, table, since)
		},
	}
	addJSONFlag(cmd)
	cmd.Flags().DurationVar(&within, "within", 0, "only rows kept this recently")
	cmd.Flags().StringVar(&table, "table", "", "only rows of this table")
	return cmd
}

// loadPipeline finds a pipeline in a file, and makes sure that it has the table, if one is named.
func loadPipeline(path, name, table string) (*config.Pipeline, error) {
	file, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	p, err := file.Pipeline(name)
	if err == nil && table != "" {
		err = p.CheckTable(table)
	}
	return p, err
}

// printKept reads both stores: a pipeline that has run in reverse has repaired its source.
func printKept(cmd *cobra.Command, p *config.Pipeline, table string, since time.Time) error {
	for _, store := range []*config.Store{p.To, p.From} {
		for _, db := range store.MySQL {
			endpoint, err := db.Endpoint.Resolve(cmd.Context())
			if err != nil {
				return err
			}
			heading := fmt.Sprintf("-- store %s, database %s, on %s\n%s\n", store.Name, db.Name, endpoint.Addr(), mysqlsink.RestoreSession)
			err = mysqlsink.ReadKept(cmd.Context(), endpoint, p.LaneName(store), since, func(row mysqlsink.Kept) error {
				if table != "" && row.Table != table {
					return nil
				}
				return report(cmd, keptRow{store.Name, row}, func(w io.Writer) {
					fmt.Fprintf(w, "%s-- %s %s\n%s\n", heading, row.At.Format(time.RFC3339), strconv.Quote(row.Table+" "+row.Key), row.SQL)
					heading = ""
				})
			})
			if err != nil {
				return fmt.Errorf("store %s, database %s: %w", store.Name, db.Name, err)
			}
		}
	}
	return nil
}

type keptRow struct {
	Store string `json:"store"`
	mysqlsink.Kept
}
