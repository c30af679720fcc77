package syncertest

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// Node is a `syncer run` that belongs to one test. Its log is shown if the test fails,
// which it does if any of its processes has reported a data race.
type Node struct {
	*testbed.Node
	// File is the pipeline file that the next process reads.
	File string
}

// NewNode prepares a node without starting it.
func NewNode(t testing.TB, file string) *Node {
	t.Helper()
	return newNode(t, Binary(t), file)
}

// NewPlainNode is NewNode for a test that measures the process: it never has the
// race detector, which takes several times the memory.
func NewPlainNode(t testing.TB, file string) *Node {
	t.Helper()
	return newNode(t, plainBuild.path(t), file)
}

func newNode(t testing.TB, binary, file string) *Node {
	t.Helper()
	node, err := testbed.NewNode(t.Context(), binary)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		log := node.Log()
		if wantNoRace(t, log); t.Failed() {
			const tail = 16 << 10
			t.Logf("end of the log of %s:\n%s", node.URL(), log[max(0, len(log)-tail):])
		}
		node.Close()
	})
	return &Node{Node: node, File: file}
}

// Start returns a new, running node.
func Start(t testing.TB, file string, flags ...string) *Node {
	t.Helper()
	n := NewNode(t, file)
	n.Start(t, flags...)
	return n
}

// Start starts a process on the node's data directory and address, and does not wait for it to answer.
func (n *Node) Start(t testing.TB, flags ...string) {
	t.Helper()
	if err := n.Launch(n.File, flags...); err != nil {
		t.Fatal(err)
	}
}

// Once runs `syncer run --once` to its end. Stderr is all that it printed.
func (n *Node) Once(t testing.TB) Result {
	t.Helper()
	before := len(n.Log())
	n.Start(t, "--once")
	code := n.AwaitExit(t)
	return Result{Stderr: n.Log()[before:], Code: code}
}

// Stop sends SIGTERM, and fails the test unless the node exits with 0.
func (n *Node) Stop(t testing.TB) {
	t.Helper()
	n.Signal(syscall.SIGTERM)
	if code := n.AwaitExit(t); code != 0 {
		t.Fatalf("after SIGTERM syncer exited with %d", code)
	}
}

// AwaitExit waits for the process to end, and returns its exit status.
func (n *Node) AwaitExit(t testing.TB) int {
	t.Helper()
	select {
	case <-n.Done():
	case <-time.After(mysqltest.Patience):
		t.Fatal("syncer is still running")
	}
	return n.Process.Wait().ExitCode()
}

// Run runs a verb against the node, to its end.
func (n *Node) Run(t testing.TB, args ...string) Result {
	t.Helper()
	return finish(t, func(ctx context.Context) *exec.Cmd { return n.Command(ctx, args...) })
}

// Await polls a pipeline's status until it is accepted. It gives up at once if
// the node has exited, or if the pipeline has stopped and that is not accepted.
func (n *Node) Await(t testing.TB, pipeline, what string, accept func(testbed.PipelineStatus) bool) (status testbed.PipelineStatus) {
	t.Helper()
	mysqltest.Eventually(t, what, func() (err error) {
		select {
		case <-n.Done():
			t.Fatalf("waiting for %s: syncer ended: %s", what, n.Process.Wait())
		default:
		}
		if status, err = n.Status(t.Context(), pipeline); err != nil || accept(status) {
			return err
		}
		if status.State == "stopped" {
			t.Fatalf("waiting for %s: %s stopped: %s", what, pipeline, status.Error)
		}
		return fmt.Errorf("%s is %s %s", pipeline, status.State, status.Error)
	})
	return status
}

// AwaitState waits until a pipeline is in the given state.
func (n *Node) AwaitState(t testing.TB, pipeline, state string) testbed.PipelineStatus {
	t.Helper()
	return n.Await(t, pipeline, "the state "+state, func(s testbed.PipelineStatus) bool { return s.State == state })
}

// Wait runs `syncer wait` once the node answers, and fails the test unless it succeeds.
func (n *Node) Wait(t testing.TB, pipeline string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	if err := n.CatchUp(ctx, pipeline); err != nil {
		t.Fatal(err)
	}
}
