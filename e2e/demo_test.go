package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// runDemo runs the demo with a temporary directory of its own, sends it a
// signal, if one is given, once the copy is under way, and checks that nothing is left.
func runDemo(t *testing.T, rows string, signal os.Signal) (result syncertest.Result) {
	t.Helper()
	binary, temp := syncertest.Binary(t), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 2*mysqltest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, "demo", "--rows", rows)
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	var stdout, stderr bytes.Buffer
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(io.TeeReader(pipe, &stdout)); lines.Scan(); {
		if signal != nil && strings.Contains(lines.Text(), "live writes") {
			_ = cmd.Process.Signal(signal)
			signal = nil
		}
	}
	_ = cmd.Wait() // The status is in the result.
	result = syncertest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}

	addresses := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(result.Stdout, 3)
	if len(addresses) != 3 {
		t.Fatalf("the demo named no servers: %s", result)
	}
	mysqltest.Eventually(t, "the demo's files and servers to go", func() error {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			return fmt.Errorf("%v is left", left)
		}
		for _, address := range addresses {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
			if err != nil {
				return err
			}
			_ = listener.Close()
		}
		return nil
	})
	return result
}

func TestDemoMovesEveryRowAndCleansUp(t *testing.T) {
	result := runDemo(t, "20000", nil).Want(t, 0)
	if !strings.Contains(result.Stdout, "orders are on the right shard") || !strings.Contains(result.Stdout, "None is lost") {
		t.Errorf("the demo gave no verdict: %s", result)
	}
}

func TestDemoCleansUpAfterCtrlC(t *testing.T) {
	result := runDemo(t, "50000", os.Interrupt).Want(t, 1)
	if !strings.Contains(result.Stderr, "interrupted") {
		t.Errorf("the demo did not say why it ended: %s", result)
	}
}

func TestDemoLeavesNothingEvenWhenKilled(t *testing.T) {
	runDemo(t, "50000", syscall.SIGKILL).Want(t, -1)
}
