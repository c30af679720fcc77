package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// BuildSyncer compiles the product into dir, from anywhere inside its module, and returns the program's path.
// The flags are those of `go build`.
func BuildSyncer(ctx context.Context, dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "syncer")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", binary}, flags, []string{"syncer/cmd/syncer"})
	if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build syncer: %w\n%s", err, out)
	}
	return binary, nil
}

// A Node is a place to run `syncer run`: a data directory, a log and an address
// that stay the same from one process to the next.
type Node struct {
	*Process // The latest one.

	// Env holds NAME=VALUE pairs that each process gets on top of ours.
	Env []string

	binary, addr string
	workspace    *Workspace
}

// NewNode prepares a node of the given program. The caller must Close it.
func NewNode(ctx context.Context, binary string) (*Node, error) {
	addr, err := FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	workspace, err := NewWorkspace("node")
	if err != nil {
		return nil, err
	}
	return &Node{binary: binary, addr: addr, workspace: workspace}, nil
}

// Launch starts `syncer run` on a pipeline file. The previous process must have ended.
func (n *Node) Launch(file string, flags ...string) error {
	args := append([]string{"run", file, "--data", n.DataDir(), "--listen", n.addr}, flags...)
	process, err := n.workspace.Start(n.logPath(), n.binary, args, n.Env)
	if err != nil {
		return fmt.Errorf("start syncer: %w", err)
	}
	n.Process = process
	return nil
}

// Close kills the node, if it is running, and removes its files.
func (n *Node) Close() {
	if n.Process != nil {
		n.Kill()
	}
	n.workspace.Close()
}

// URL is the node's --server.
func (n *Node) URL() string { return "http://" + n.addr }

// DataDir is the node's --data.
func (n *Node) DataDir() string { return filepath.Join(n.workspace.Dir, "data") }

func (n *Node) logPath() string { return filepath.Join(n.workspace.Dir, "syncer.log") }

// Log returns what all of the node's processes have printed.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.logPath())
	return string(text)
}

// PipelineStatus is part of a pipeline's status, as a client of the HTTP API sees it.
type PipelineStatus struct {
	State string   `json:"state"`
	Lag   *float64 `json:"lag_seconds"`
	Error string   `json:"error"`
	Copy  struct {
		Rows        int64    `json:"rows"`
		Estimate    int64    `json:"estimate"`
		SecondsLeft *float64 `json:"seconds_left"`
		Tables      []struct {
			Stage string `json:"stage"`
		} `json:"tables"`
	} `json:"copy"`
}

// Status asks the node about a pipeline.
func (n *Node) Status(ctx context.Context, pipeline string) (status PipelineStatus, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL()+"/v1/pipelines/"+url.PathEscape(pipeline), nil)
	if err != nil {
		return status, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return status, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return status, err
	}
	if response.StatusCode != http.StatusOK {
		return status, fmt.Errorf("%s: %s: %s", request.URL, response.Status, body)
	}
	return status, json.Unmarshal(body, &status)
}

// Command returns a verb, such as "wait", that is addressed to the node.
func (n *Node) Command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, n.binary, append(args, "--server", n.URL())...)
}

// CatchUp waits until the node answers, and then runs `syncer wait`.
func (n *Node) CatchUp(ctx context.Context, pipeline string) error {
	for {
		_, err := n.Status(ctx, pipeline)
		if err == nil {
			break
		}
		select {
		case <-n.Done():
			return fmt.Errorf("syncer ended with %s", n.Wait())
		case <-ctx.Done():
			return fmt.Errorf("syncer does not answer: %w", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
	if out, err := n.Command(ctx, "wait", pipeline).CombinedOutput(); err != nil {
		return fmt.Errorf("syncer wait %s: %w: %s", pipeline, errors.Join(err, ctx.Err()), out)
	}
	return nil
}
