// Package syncertest runs the real syncer program from tests, as a user would.
package syncertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

// File writes a pipeline file, formatted as by fmt.Sprintf, and returns its path.
func File(t testing.TB, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipelines.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Result is what a finished command left behind.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %s\nstderr: %s", r.Code, r.Stdout, r.Stderr)
}

// Want fails the test unless the command exited with code.
func (r Result) Want(t testing.TB, code int) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit status %d, got %s", code, r)
	}
	return r
}

// Run runs a verb that needs no node, such as check or route, to its end.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	binary := Binary(t)
	return finish(t, func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, binary, args...) })
}

func finish(t testing.TB, command func(context.Context) *exec.Cmd) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := command(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	wantNoRace(t, result.Stderr)
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || ctx.Err() != nil) {
		t.Fatalf("%s: %v\n%s", cmd, errors.Join(err, ctx.Err()), result)
	}
	return result
}
