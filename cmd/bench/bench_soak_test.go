//go:build soak

package main

import (
	"strings"
	"testing"
)

func runWith(t *testing.T, args string) (string, error) {
	s, err := parseFlags(strings.Fields("-rows 5000 -size 1000 -repeats 1 " + args))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = run(t.Context(), s, &out)
	return out.String(), err
}

func TestSoakEveryWorkloadRunsAndIsReported(t *testing.T) {
	out, err := runWith(t, "-workloads all -replica 500 -latency-for 1s -idle-for 200ms")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for section := range strings.SplitSeq(out, "\n\n") {
		name, _, _ := strings.Cut(section, " (")
		for line := range strings.Lines(section) {
			sections[name] += "\n" + strings.Join(strings.Fields(line), " ")
		}
	}
	want := map[string][]string{
		"lifecycle": {"floor", "syncer", "replica"}, "uniform": {"floor", "syncer", "replica"},
		"latency": {"p50"}, "seller-latency": {"p50"},
		"switch": {"slowest write"}, "switch-1024": {"slowest write"},
		"idle": {"single node"}, "startup": {"narrow", "tables-200", "shards-1024"},
	}
	for _, w := range workloads() {
		if w.group == goalsGroup && want[w.name] == nil {
			want[w.name] = []string{"floor", "syncer"}
		}
	}
	for _, s := range shapes {
		want[shapesGroup] = append(want[shapesGroup], s.name+" backlog")
		if !s.backlogOnly {
			want[shapesGroup] = append(want[shapesGroup], s.name+" copy")
		}
	}
	for name, lines := range want {
		for _, line := range lines {
			if strings.Count(sections[name], "\n"+line+" ") != 1 {
				t.Errorf("%s does not have one line for %q:\n%s", name, line, out)
			}
		}
	}
	if strings.Count(out, "through the same triggers") != 2 {
		t.Errorf("armed and reverse do not each have a second floor:\n%s", out)
	}
	if strings.Contains(sections[shapesGroup], " backlog 0 ") || strings.Count(out, "of the throughput of narrow") != 2 {
		t.Errorf("a backlog changed nothing, or the shards were not compared:\n%s", out)
	}
}

func TestSoakAPeerThatMovesNothingGetsNoTimeAndCostsNoOtherWorkload(t *testing.T) {
	out, err := runWith(t, "-workloads copy,narrow -peer true")
	if err == nil || !strings.Contains(err.Error(), "peer: the rows are wrong") {
		t.Fatalf("got %v", err)
	}
	if !strings.Contains(out, "copy FAILED") || !strings.Contains(out, " backlog ") {
		t.Fatalf("got:\n%s", out)
	}
}

func TestSoakAShapeFailsIfSyncerMovesNothing(t *testing.T) {
	_, err := runWith(t, "-workloads narrow -syncer true")
	if err == nil || !strings.Contains(err.Error(), "copy: the rows are wrong") {
		t.Fatalf("got %v", err)
	}
}
