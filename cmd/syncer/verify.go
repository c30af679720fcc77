package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
	"syncer/internal/wake"
	"syncer/verify"
)

// verifyPatience is how long verify bears with a node or a pipeline that is failing.
const verifyPatience = 30 * time.Second

func newVerifyCommand() *cobra.Command {
	var (
		request                         verify.Request
		sample, recent, restart, cancel bool
		within                          time.Duration
	)
	cmd := remote(&cobra.Command{
		Use:   "verify PIPELINE",
		Short: "Compare the target with the origin while both are live; exit 1 if differences remain",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if cancel {
			status, err := client.CancelVerify(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return reportOrder(cmd, status, "no ordered pass is under way")
		}
		switch request.WithinSeconds = within.Seconds(); {
		case sample || cmd.Flags().Changed("percent"):
			request.Mode = verify.Sample
		case recent || cmd.Flags().Changed("within"):
			request.Mode = verify.Recent
		}
		return runVerify(cmd, client, args[0], request, restart)
	})
	flags := cmd.Flags()
	flags.BoolVar(&request.Repair, "repair", false, "mend what is found, but for systematic and frozen differences")
	flags.BoolVar(&sample, "sample", false, "compare a share of the rows")
	flags.Float64Var(&request.Percent, "percent", 0, "the share of a sample (default: verify.sample_percent)")
	flags.BoolVar(&recent, "recent", false, "compare the rows that changed lately")
	flags.DurationVar(&within, "within", 0, "how far back changes count (default: verify.recent_within)")
	flags.BoolVar(&restart, "restart", false, "begin anew rather than join a pass that is under way")
	flags.BoolVar(&cancel, "cancel", false, "give up the pass that is under way")
	cmd.MarkFlagsMutuallyExclusive("sample", "recent", "cancel")
	cmd.MarkFlagsMutuallyExclusive("percent", "recent", "cancel")
	cmd.MarkFlagsMutuallyExclusive("repair", "cancel")
	return cmd
}

// verifyResult is a finished pass, and where it leaves the pipeline.
type verifyResult struct {
	verify.Report
	Remaining    int64             `json:"remaining"`
	Verification node.Verification `json:"verification"`
}

func runVerify(cmd *cobra.Command, client *api.Client, name string, request verify.Request, restart bool) error {
	pass, err := client.Verify(cmd.Context(), name, request, restart)
	if err != nil {
		return err
	}
	if pass.Rows > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "joining the pass that began at %s; --restart begins anew\n", pass.StartedAt.Format(time.RFC3339))
	}
	bar := newProgress(cmd.ErrOrStderr(), isTerminal(cmd.ErrOrStderr()))
	result, err := awaitPass(cmd.Context(), client, name, pass.ID, func(pass verify.Report, status node.Status) {
		bar.show(pass.Rows, pass.Estimate, describePass(pass, status))
	})
	if bar.clear(); err != nil {
		return err
	}
	if err := report(cmd, result, func(w io.Writer) { printPass(w, name, result) }); err != nil {
		return err
	}
	switch {
	case result.Error != "":
		return exitWith(exitUnreachable, errors.New("the pass did not finish: "+result.Error))
	case result.Remaining > 0 || result.Verification.Remaining > 0: // A partial pass may leave some unseen.
		return exitWith(exitNo, nil)
	}
	return nil
}

// awaitPass outlasts a change of leader and a pipeline that is retrying, for a while.
func awaitPass(ctx context.Context, client *api.Client, name, id string, show func(verify.Report, node.Status)) (verifyResult, error) {
	const goesOn = "the pass goes on when it can: join it with the same command, or end it with --cancel"
	ours := func(pass verify.Report) bool { return pass.ID == id }
	began, healthyAt := time.Now(), time.Now()
	for {
		found, err := client.Findings(ctx, name)
		status, running := found.Pipeline, slices.IndexFunc(found.Running, ours)
		switch finished := slices.IndexFunc(found.Finished, ours); {
		case err != nil:
		case finished >= 0:
			return verifyResult{found.Finished[finished], found.Finished[finished].Remaining(), status.Verification}, nil
		case status.State == node.Paused || status.State == node.Stopped:
			return verifyResult{}, exitWith(exitNo, fmt.Errorf("pipeline %s is %s; %s", name, status.State, goesOn))
		case status.State == node.Retrying:
			err = errors.New(status.Error)
		case running < 0: // A member that does not lead may not have heard of it yet.
			err = errors.New("the node no longer knows the pass")
		default:
			show(found.Running[running], status)
			healthyAt = time.Now()
		}
		if time.Since(healthyAt) > verifyPatience && err != nil {
			return verifyResult{}, exitWith(exitUnreachable, fmt.Errorf("%w; %s", err, goesOn))
		}
		if !wake.After(ctx, min(5*time.Millisecond+time.Since(began)/100, 500*time.Millisecond)) {
			return verifyResult{}, exitWith(exitUnreachable, errors.New("interrupted; "+goesOn))
		}
	}
}
