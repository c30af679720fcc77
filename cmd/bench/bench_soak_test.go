//go:build soak

package main

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func runWith(t *testing.T, out io.Writer, args string) error {
	s, err := parseFlags(strings.Fields("-rows 5000 -repeats 1 " + args))
	if err != nil {
		t.Fatal(err)
	}
	return run(t.Context(), s, out)
}

func TestSoakEveryWorkloadRunsAndIsReported(t *testing.T) {
	const args = "-replica 500 -latency-for 1s"
	var out strings.Builder
	if err := runWith(t, &out, args); err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for section := range strings.SplitSeq(out.String(), "\n\n") {
		name, _, _ := strings.Cut(section, " (goal: ")
		sections[name] = section
	}
	s, _ := parseFlags(strings.Fields(args))
	for _, name := range s.workloads {
		lines := []string{"floor", "syncer"}
		switch {
		case name == latencyWorkload || name == sellerWorkload:
			lines = []string{"p50"}
		case slices.ContainsFunc(switchWorkloads, func(w switchWorkload) bool { return w.name == name }):
			lines = []string{"slowest write"}
		case slices.ContainsFunc(workloads, func(w workload) bool { return w.name == name && !w.isCopy() }):
			lines = append(lines, "replica")
		}
		for _, line := range lines {
			if strings.Count(sections[name], "\n  "+line+" ") != 1 {
				t.Errorf("%s does not have one line for %q:\n%s", name, line, &out)
			}
		}
	}
}

func TestSoakAPeerThatMovesNothingGetsNoTime(t *testing.T) {
	err := runWith(t, io.Discard, "-workloads copy -peer true")
	if err == nil || !strings.Contains(err.Error(), "peer: the rows are wrong") {
		t.Fatalf("got %v", err)
	}
}
