package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"syncer/election"
)

func newRecoverCommand() *cobra.Command {
	var dir string
	var confirmed bool
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "After a majority is lost for good, make a stopped member the only one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !confirmed {
				return fmt.Errorf("this makes %s the only member of a new cluster, and cannot be undone; "+
					"orders that it had not received are lost, and the other members must start again from empty directories; "+
					"stop every member, then repeat the command with --yes", dir)
			}
			log, err := newLogger(cmd)
			if err != nil {
				return err
			}
			id, err := election.Recover(dir, log)
			if err != nil {
				return err
			}
			return report(cmd, map[string]string{"node": id}, func(w io.Writer) {
				fmt.Fprintf(w, "%s is now the only member. Start it as before, then the others with empty data directories.\n", id)
			})
		},
	}
	addJSONFlag(cmd)
	cmd.Flags().StringVar(&dir, "data", defaultData, "the member's data `directory`")
	cmd.Flags().BoolVar(&confirmed, "yes", false, "do it, rather than say what it does")
	return cmd
}
