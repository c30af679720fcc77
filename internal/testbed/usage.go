package testbed

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Usage is what a process has consumed since it started.
type Usage struct {
	CPU     time.Duration
	PeakRSS int64 // bytes
}

// UsageOf reads a running process's usage from Linux's /proc. The peak that
// wait4 reports will not do: it starts from the size of the parent.
func UsageOf(pid int) (Usage, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return Usage{}, err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return Usage{}, err
	}
	var usage Usage
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &usage.PeakRSS); err != nil {
		return Usage{}, fmt.Errorf("process %d has ended", pid)
	}
	usage.PeakRSS <<= 10

	// After the name come the state and ten other fields, then user and system time in hundredths of a second.
	_, afterName, _ := strings.CutLast(string(stat), ")")
	fields := strings.Fields(afterName)
	for _, field := range fields[11:13] {
		ticks, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return Usage{}, err
		}
		usage.CPU += time.Duration(ticks) * 10 * time.Millisecond
	}
	return usage, nil
}

// Watch waits for the process to end and returns its usage. The peak is at most
// 20 ms out of date, and zero where there is no /proc.
func (p *Process) Watch() Usage {
	var usage Usage
	for {
		if now, err := UsageOf(p.PID()); err == nil {
			usage.PeakRSS = now.PeakRSS
		}
		select {
		case <-p.done:
			usage.CPU = p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
			return usage
		case <-time.After(20 * time.Millisecond):
		}
	}
}
