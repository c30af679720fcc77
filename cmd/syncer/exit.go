package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"syncer/internal/config"
	"syncer/internal/fault"
)

// Exit statuses other than success.
const (
	exitNo          = 1 // a failed check, a stopped pipeline, a refusal
	exitUsage       = 2 // a bad command line or file
	exitUnreachable = 3 // a server is unreachable, or the outcome is unknown
)

type exitError struct {
	status int
	err    error
}

// exitWith makes the process end with the status. A nil err says that the verb
// has already reported the reason.
func exitWith(status int, err error) error { return exitError{status, err} }

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// withStatus gives an error that has no exit status the one of its kind.
func withStatus(err error) error {
	switch {
	case err == nil || errors.As(err, new(exitError)):
		return err
	case errors.As(err, new(*config.Error)):
		return exitWith(exitUsage, err)
	case fault.IsTransient(err):
		return exitWith(exitUnreachable, err)
	default:
		return exitWith(exitNo, err)
	}
}

// addExitStatus passes every error that a verb returns through withStatus.
func addExitStatus(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return withStatus(run(cmd, args)) }
	}
}
