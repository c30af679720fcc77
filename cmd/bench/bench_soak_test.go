//go:build soak

package main

import (
	"io"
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
	var out strings.Builder
	if err := runWith(t, &out, "-replica 500 -latency-for 1s"); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]int{"\n  floor ": 3, "\n  syncer ": 3, "\n  replica ": 2, "\n  p50 ": 1} {
		if got := strings.Count(out.String(), line); got != want {
			t.Errorf("%q appears %d times, want %d:\n%s", line, got, want, &out)
		}
	}
}

func TestSoakAPeerThatMovesNothingGetsNoTime(t *testing.T) {
	err := runWith(t, io.Discard, "-workloads copy -peer true")
	if err == nil || !strings.Contains(err.Error(), "peer: the rows are wrong") {
		t.Fatalf("got %v", err)
	}
}
