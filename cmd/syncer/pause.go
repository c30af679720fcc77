package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newPauseCommand() *cobra.Command {
	return order("pause PIPELINE", "Hold a pipeline until it is resumed, across restarts too", (*api.Client).Pause,
		func(node.Status) string {
			return "paused; resume it before the source purges its binlog"
		})
}
