package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

func newRoot(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "syncer",
		Short:         "Move a live MySQL database onto shards and keep it in step",
		Version:       thisBuild().String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	addLogFlags(root)
	group := func(title string, verbs ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, verb := range verbs {
			verb.GroupID = title
			root.AddCommand(verb)
		}
	}
	group("Prepare", newDemoCommand(), newInitCommand(), newCheckCommand(), newPlanCommand(), newRouteCommand())
	group("Run", newRunCommand(), newStatusCommand(), newWaitCommand(), newPauseCommand(), newResumeCommand(),
		newRateCommand(), newDDLCommand(), newRecopyCommand(), newDeadLettersCommand())
	group("Verify", newVerifyCommand(), newDifferencesCommand(), newKeptCommand())
	group("Cut over", newReadsCommand(), newArmCommand(), newDisarmCommand(), newSwitchCommand(), newFinishCommand())
	group("Cluster", newClusterCommand(), newCredentialsCommand(), newAuditCommand())
	root.AddCommand(newSchemaCommand(), newVersionCommand())
	root.InitDefaultCompletionCmd()
	eachVerb(root, func(cmd *cobra.Command) {
		addExamples(cmd)
		addCompletion(cmd)
		addExitStatus(cmd)
	})
	return root
}

// Help lists the verbs in the order of a migration.
func init() { cobra.EnableCommandSorting = false }

func eachVerb(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachVerb(sub, visit)
	}
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot(stdout, stderr)
	root.SetArgs(args)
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
