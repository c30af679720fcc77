package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A node is syncer with a pipeline file and a data directory of its own.
type node struct {
	*testbed.Node
	rig  *rig
	file string
}

// newNode takes the text of a pipeline file, and starts nothing. The caller must Close the node.
func (r *rig) newNode(ctx context.Context, text string) (*node, error) {
	inner, err := testbed.NewNode(ctx, r.syncer)
	if err != nil {
		return nil, err
	}
	n := &node{Node: inner, rig: r, file: inner.DataDir() + ".yaml"}
	if err := os.WriteFile(n.file, []byte(text), 0o600); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// start returns once the pipeline has caught up.
func (n *node) start(ctx context.Context, pipeline string) error {
	if err := n.Launch(n.file); err != nil {
		return err
	}
	return n.catchUp(ctx, pipeline)
}

func (n *node) catchUp(ctx context.Context, pipeline string) error {
	ctx, cancel := context.WithTimeout(ctx, n.rig.patience())
	defer cancel()
	return n.explain(n.CatchUp(ctx, pipeline))
}

// stop ends the node cleanly, which writes its profile.
func (n *node) stop() {
	n.Signal(syscall.SIGTERM)
	n.Wait()
}

// once is a whole `syncer run --once`.
func (n *node) once(ctx context.Context) (testbed.Usage, error) {
	ctx, cancel := context.WithTimeout(ctx, n.rig.patience())
	defer cancel()
	earlier := len(n.Log())
	if err := n.Launch(n.file, "--once"); err != nil {
		return testbed.Usage{}, err
	}
	return n.rig.awaitExit(ctx, "syncer", n.Process, func() string { return n.Log()[earlier:] })
}

func (n *node) verb(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, n.rig.patience())
	defer cancel()
	printed, err := n.Command(ctx, args...).CombinedOutput()
	if err != nil {
		return n.explain(fmt.Errorf("syncer %s: %w: %s", strings.Join(args, " "), err, printed))
	}
	if n.rig.verbose {
		log.Printf("%s", printed)
	}
	return nil
}

func (n *node) launchUntilStreaming(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, n.rig.patience())
	defer cancel()
	if err := n.Launch(n.file); err != nil {
		return err
	}
	for {
		if status, _ := n.Status(ctx, orders.Pipeline); status.State == "streaming" {
			return nil
		}
		select {
		case <-n.Done():
			return n.explain(fmt.Errorf("syncer ended with %s", n.Wait()))
		case <-ctx.Done():
			return n.explain(fmt.Errorf("syncer is not streaming: %w", ctx.Err()))
		case <-time.After(pollEvery):
		}
	}
}

func (n *node) get(ctx context.Context, path string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL()+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

// explain adds the node's log to an error, if there is one.
func (n *node) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nsyncer printed:\n%s", err, lastLines(n.Log()))
}

// lastLines keeps the log of a pipeline with many tables from burying the report.
func lastLines(text string) string {
	const kept = 30
	lines := strings.SplitAfter(text, "\n")
	return strings.Join(lines[max(0, len(lines)-kept):], "")
}

// patience bounds each wait for a node, so that one that hangs costs only its own workload.
// Creating 1,024 tables takes minutes on a busy machine.
func (r *rig) patience() time.Duration {
	return 5*time.Minute + time.Duration(max(r.rows/10, r.size))*100*time.Microsecond
}

func (r *rig) profileEnv(name string) []string {
	if r.profiles == "" {
		return nil
	}
	return []string{"SYNCER_CPU_PROFILE=" + filepath.Join(r.profiles, name+".pprof")}
}

// awaitExit returns what a process has used, and an error unless it succeeded.
func (r *rig) awaitExit(ctx context.Context, name string, process *testbed.Process, printed func() string) (testbed.Usage, error) {
	defer context.AfterFunc(ctx, process.Kill)()
	usage := process.Watch()
	if state := process.Wait(); !state.Success() {
		if ctx.Err() != nil {
			return usage, fmt.Errorf("%s did not end: %w:\n%s", name, ctx.Err(), lastLines(printed()))
		}
		return usage, fmt.Errorf("%s ended with %s:\n%s", name, state, lastLines(printed()))
	}
	if r.verbose {
		log.Printf("%s printed:\n%s", name, printed())
	}
	return usage, nil
}
