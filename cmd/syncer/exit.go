package main

import "fmt"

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
