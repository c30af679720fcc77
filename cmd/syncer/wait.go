package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/engine"
	"syncer/internal/node"
	"syncer/internal/wake"
)

func newWaitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := remote(&cobra.Command{
		Use:   "wait PIPELINE",
		Short: "Wait until the target has all that the origin has committed by now",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if timeout < 0 {
			return exitWith(exitUsage, errors.New("--timeout cannot be negative"))
		}
		ctx, cancel := context.WithCancel(cmd.Context())
		var watcher sync.WaitGroup
		watcher.Go(func() {
			showCatchUp(ctx, client, args[0], newProgress(cmd.ErrOrStderr(), isTerminal(cmd.ErrOrStderr())))
		})
		status, err := client.Wait(ctx, args[0], timeout)
		cancel()
		if watcher.Wait(); err != nil {
			return err
		}
		return reportOrder(cmd, status, "caught up")
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up, with exit status 1, after this long (default: never)")
	return cmd
}

// showCatchUp shows the copy, and then how much of the largest backlog is applied, until ctx ends.
func showCatchUp(ctx context.Context, client *api.Client, name string, bar *progress) {
	defer bar.clear()
	var peak int64
	for wake.After(ctx, 500*time.Millisecond) {
		status, err := client.Pipeline(ctx, name)
		if err != nil { // The wait itself reports a fault that lasts.
			continue
		}
		var behind int64
		for _, source := range status.Sources {
			if source.Behind != nil {
				behind += *source.Behind
			}
		}
		peak = max(peak, behind)
		done, total, text := peak-behind, peak, fmt.Sprintf("%s, lag %s", status.State, describeLag(status.LagSeconds))
		if status.State == node.State(engine.Copying) {
			done, total, text = status.Copy.Rows, status.Copy.Estimate, "copying, "+describeCopy(status.Copy)
		} else if status.LagSeconds == nil { // Nor is the backlog known, then.
			done = 0
		}
		if why, _, _ := strings.Cut(cmp.Or(status.Error, status.Activity), "\n"); why != "" {
			text += "; " + why
		}
		bar.show(done, total, text)
	}
}
