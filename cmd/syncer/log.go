package main

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
)

func addLogFlags(root *cobra.Command) {
	root.PersistentFlags().String("log-level", "info", "least `level` logged: debug, info, warn or error")
	root.PersistentFlags().String("log-format", "text", "`format` of the log on stderr: text or json")
}

// newLogger returns the log that the command line asks for.
func newLogger(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if name := cmd.Flag("log-level").Value.String(); level.UnmarshalText([]byte(name)) != nil {
		return nil, exitWith(exitUsage, fmt.Errorf("--log-level is %q; use debug, info, warn or error", name))
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := cmd.Flag("log-format").Value.String(); format {
	case "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	default:
		return nil, exitWith(exitUsage, fmt.Errorf("--log-format is %q; use text or json", format))
	}
}
