package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"syncer/internal/config"
	"syncer/internal/preflight"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Validate the file, servers, privileges and schemas, writing nothing",
		Long: "List every problem that would keep the file's pipelines from running, each with its fix.\n" +
			"Exit status: 0 ready, 1 problems found, 2 the file is wrong, 3 a server could not be checked.",
		Args: cobra.ExactArgs(1),
		RunE: runCheck,
	}
	addJSONFlag(cmd)
	return cmd
}

func runCheck(cmd *cobra.Command, args []string) error {
	file, err := config.Load(args[0])
	if err != nil {
		return err
	}
	found := preflight.Check(cmd.Context(), file)
	if err := cmd.Context().Err(); err != nil {
		return exitWith(exitUnreachable, fmt.Errorf("the check was interrupted: %w", err))
	}
	verdict, outcome := "ready to run", error(nil)
	switch toFix := len(found.Problems) + len(found.Stops); {
	case toFix > 0:
		verdict, outcome = fmt.Sprintf("not ready, %d to fix", toFix), exitWith(exitNo, nil)
	case len(found.Unreachable) > 0:
		verdict, outcome = "not every server could be checked", exitWith(exitUnreachable, nil)
	}
	err = report(cmd, found, func(w io.Writer) {
		found.Print(w)
		fmt.Fprintf(w, "%s: %s\n", file.Path, verdict)
	})
	if err != nil {
		return err
	}
	return outcome
}
