package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// verbs lists the commands in the order that help shows them.
func verbs() []*cobra.Command {
	return []*cobra.Command{
		newDemoCommand(),
		newInitCommand(),
		newCheckCommand(),
		newPlanCommand(),
		newRunCommand(),
		newStatusCommand(),
		newWaitCommand(),
		newVerifyCommand(),
		newDifferencesCommand(),
		newKeptCommand(),
		newReadsCommand(),
		newArmCommand(),
		newDisarmCommand(),
		newSwitchCommand(),
		newFinishCommand(),
		newPauseCommand(),
		newResumeCommand(),
		newRecopyCommand(),
		newDeadLettersCommand(),
		newDDLCommand(),
		newRateCommand(),
		newRouteCommand(),
		newClusterCommand(),
		newCredentialsCommand(),
		newAuditCommand(),
	}
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "syncer",
		Short:         "Move a live MySQL database onto shards and keep it in step",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addLogFlags(root)
	root.AddCommand(verbs()...)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	defaultToNo(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	var exit exitError
	if !errors.As(err, &exit) { // Only cobra's own complaints carry no status.
		fmt.Fprintf(stderr, "syncer: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	if exit.err != nil {
		fmt.Fprintf(stderr, "syncer: %v\n", err)
	}
	return exit.status
}

// defaultToNo gives exitNo to every error that a verb returns without a status.
func defaultToNo(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		defaultToNo(sub)
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if err == nil || errors.As(err, new(exitError)) {
				return err
			}
			return exitWith(exitNo, err)
		}
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
