package main

import (
	"os"
	"syscall"
	"time"

	"syncer/cutover"
)

// freezeAt serves failure drills. Before the step that the file names, it removes
// the file and stops the process until it is sent SIGCONT.
func freezeAt(path string) func(cutover.Step) {
	if path == "" {
		return nil
	}
	return func(step cutover.Step) {
		if named, err := os.ReadFile(path); err == nil && string(named) == string(step) && os.Remove(path) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.
			time.Sleep(10 * time.Millisecond)              // Another thread may be the one to take the signal.
		}
	}
}
