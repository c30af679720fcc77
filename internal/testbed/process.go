package testbed

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A Workspace is a temporary directory in which one process runs at a time.
// Neither outlives this program, however it ends.
type Workspace struct {
	Dir string

	user *syscall.Credential // of its processes; nil for our own

	// The janitor is a shell that is told each process's id, and an empty line
	// once it has ended. It cleans up when its input closes, which the kernel
	// does for us even after a SIGKILL.
	janitor *exec.Cmd
	orders  io.WriteCloser
	closed  sync.Once
}

const janitorScript = `while read -r line; do pid=$line; done
if [ -n "$pid" ]; then kill -9 "$pid"; sleep 1; fi
rm -rf "$1"`

// NewWorkspace creates a temporary directory whose name includes purpose.
func NewWorkspace(purpose string) (*Workspace, error) {
	dir, err := os.MkdirTemp("", "syncer-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: dir, janitor: exec.Command("/bin/sh", "-c", janitorScript, "janitor", dir)} //nolint:noctx // It must outlive every context.
	w.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if w.orders, err = w.janitor.StdinPipe(); err == nil {
		err = w.janitor.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("start the clean-up shell: %w", err)
	}
	return w, nil
}

// Close kills the process that is still running, if any, and removes the directory.
func (w *Workspace) Close() {
	w.closed.Do(func() {
		_ = w.orders.Close()
		_ = w.janitor.Wait()
	})
}

// Start runs a program with its output appended to the file log. The program
// has its own process group, so Ctrl-C leaves the order of shutdown to us.
func (w *Workspace) Start(log, program string, args, env []string) (*Process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := exec.Command(program, args...) //nolint:noctx // Its life is the Process's.
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: w.user}
	if w.user != nil {
		cmd.Dir = w.Dir // Ours may be closed to it.
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	fmt.Fprintln(w.orders, cmd.Process.Pid)
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		fmt.Fprintln(w.orders)
		close(p.done)
	}()
	return p, nil
}

// A Process is a program started in a Workspace.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the outcome once the process has ended.
func (p *Process) Wait() *os.ProcessState {
	<-p.done
	return p.cmd.ProcessState
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process as kill -9 does, and waits until it is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}
