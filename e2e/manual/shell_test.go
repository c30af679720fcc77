package manual

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// documentedAPI is where the manual's node listens.
const documentedAPI = "127.0.0.1:7420"

// A shell types the manual's commands into sh, one at a time, with syncer on PATH.
type shell struct {
	t       *testing.T
	dir     string
	prelude string   // the assignments so far
	changes []string // pairs of the manual's words and what stands for them here
	ours    []string // the addresses that a command may name
	input   string   // what the reader types when asked
	api     string
	node    *testbed.Process // the latest `syncer run`
	// after, if set, is called once a command has succeeded.
	after func()
}

func newShell(t *testing.T) *shell {
	s := &shell{t: t, dir: t.TempDir()}
	s.api = s.alias(documentedAPI, freeAddr(t))
	s.export("PATH", filepath.Dir(syncertest.Binary(t))+":"+os.Getenv("PATH"))
	s.export("SYNCER_SERVER", "http://"+s.api)
	s.export("no_proxy", "*")
	return s
}

func freeAddr(t *testing.T) string {
	address, err := testbed.FreeAddr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func absolute(t *testing.T, path ...string) string {
	full, err := filepath.Abs(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return full
}

// another returns a second terminal, which knows what this one does, in a directory of its own.
func (s *shell) another() *shell {
	other := *s
	other.dir, other.changes, other.ours = s.t.TempDir(), slices.Clone(s.changes), slices.Clone(s.ours)
	return &other
}

// link makes a file or directory appear in the shell's.
func (s *shell) link(path ...string) {
	target := absolute(s.t, path...)
	if err := os.Symlink(target, filepath.Join(s.dir, filepath.Base(target))); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shell) export(name, value string) { s.prelude += fmt.Sprintf("export %s='%s'\n", name, value) }

func (s *shell) change(words, to string) { s.changes = append(s.changes, words, to) }

// alias has one of the test's addresses stand for one of the manual's, and returns it.
func (s *shell) alias(documented, ours string) string {
	s.change(documented, ours)
	s.ours = append(s.ours, ours)
	return ours
}

var (
	address    = regexp.MustCompile(`[\w.-]+:\d{4,5}\b`)
	assignment = regexp.MustCompile(`^(export |\w+='[^']*'$)`)
	comment    = regexp.MustCompile(`(^|\s)#.*`)
)

// A step is a command, and what the manual shows of its output.
type step struct{ command, output string }

func stepsOf(b block) (steps []step) {
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
		command, prompted := strings.CutPrefix(line, "$ ")
		if b.kind == "console" && !prompted {
			steps[len(steps)-1].output += line
		} else if command = strings.TrimSpace(comment.ReplaceAllString(command, "")); command != "" {
			steps = append(steps, step{command: command})
		}
	}
	return steps
}

// follow runs a block's commands, each of which must succeed and print what the block shows. It returns all that they printed.
func (s *shell) follow(b block) (printed string) {
	s.t.Helper()
	for _, step := range stepsOf(b) {
		output := s.run(step.command)
		if printed += output; step.output != "" {
			wantLike(s.t, b, step.output, output)
		}
		if s.after != nil {
			s.after()
		}
	}
	return printed
}

// run returns what a command printed. One that serves is left running.
func (s *shell) run(command string) string {
	s.t.Helper()
	command = s.adapt(command)
	switch {
	case assignment.MatchString(command):
		s.prelude += command + "\n"
	case strings.HasPrefix(command, "syncer run "):
		s.node = s.serve(strings.TrimSuffix(command, "&")+" --listen "+s.api, s.api)
	default:
		return s.try(command).Want(s.t, 0).Stdout
	}
	return ""
}

// adapt makes the changes, and lets no command through that would reach a server which is not the test's.
func (s *shell) adapt(command string) string {
	s.t.Helper()
	command = strings.NewReplacer(s.changes...).Replace(command)
	for _, named := range address.FindAllString(command, -1) {
		if !slices.Contains(s.ours, named) {
			s.t.Fatalf("%s: give %s an alias", command, named)
		}
	}
	return command
}

func (s *shell) script(command string) string {
	return fmt.Sprintf("set -eu\ncd '%s'\n%s%s", s.dir, s.prelude, command)
}

func (s *shell) try(command string) syncertest.Result {
	s.t.Helper()
	s.t.Log("$", command)
	ctx, cancel := context.WithTimeout(s.t.Context(), 4*mysqltest.Patience) // It may have to compile.
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "sh", "-c", s.script(command))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.input), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return syncertest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// serve starts a command for the rest of the test, and returns once it listens.
func (s *shell) serve(command, address string) *testbed.Process {
	s.t.Helper()
	s.t.Log("$", command, "&")
	workspace, err := testbed.NewWorkspace("manual")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(workspace.Close)
	log := filepath.Join(workspace.Dir, "log")
	process, err := workspace.Start(log, "sh", []string{"-c", s.script("exec " + command)}, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		if process.Kill(); s.t.Failed() {
			s.t.Logf("%s:\n%s", command, readFile(s.t, log))
		}
	})
	mysqltest.Eventually(s.t, command, func() error {
		select {
		case <-process.Done():
			s.t.Fatalf("%s: %s", command, process.Wait())
		default:
		}
		conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return process
}

// stopNode presses Ctrl-C.
func (s *shell) stopNode() {
	s.t.Helper()
	s.node.Signal(os.Interrupt)
	if state := s.node.Wait(); !state.Success() {
		s.t.Fatalf("after Ctrl-C: %s", state)
	}
}

// runSQL runs statements as root, on a connection of their own.
func runSQL(t *testing.T, server *testbed.MySQL, statements string) {
	t.Helper()
	(&mysqltest.DB{DB: server.Admin(), Name: server.Addr()}).Exec(t, statements)
}
