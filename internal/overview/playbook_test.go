package overview

import (
	"strings"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/node"
	"syncer/reads"
)

func TestPlaybookFollowsTheGates(t *testing.T) {
	mysql := []config.Database{{}}
	streaming, copied := node.State(engine.Streaming), engine.CopyStatus{Tables: []engine.TableStatus{{Stage: engine.Copied}}}
	all := reads.Setting{Percent: 100}
	held := &node.Reads{Setting: all, Gates: []cutover.Gate{{Name: "hold", Verdict: cutover.Failed}}}
	for _, c := range []struct {
		name     string
		status   node.Status
		progress cutover.Progress
		reads    *node.Reads
		kafka    bool
		// want has the first letter of each step's state, and then the blockers.
		want string
	}{
		{name: "unchecked", status: node.Status{State: node.Retrying}, progress: cutover.Progress{Hindrance: "x"}, want: "cuaaaaaa streaming"},
		{name: "copying", status: node.Status{State: node.State(engine.Copying), Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "ducaaaaa"},
		{name: "paused, progress unknown", status: node.Status{State: node.Paused, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "ducaaaaa streaming"},
		{name: "stopped after the copy", status: node.Status{State: node.Stopped, Epoch: 1, Copy: copied}, progress: cutover.Progress{Hindrance: "x", CleanPasses: 1}, want: "dudcaaaa streaming"},
		{name: "verified but not steady", status: node.Status{State: streaming, Epoch: 1}, progress: cutover.Progress{SteadyFor: time.Minute}, want: "dudcdaaa steady"},
		{name: "differences", status: node.Status{State: streaming, Epoch: 1}, progress: cutover.Progress{CleanPasses: 2, Differences: 1}, want: "duddcaaa verified differences"},
		{name: "reads are holding", status: node.Status{State: streaming, Epoch: 1}, reads: held, want: "dudddcaa hold"},
		{name: "reads have held", status: node.Status{State: streaming, Epoch: 1}, reads: &node.Reads{Setting: all}, progress: cutover.Progress{UnfinishedUpstreams: []string{"up"}}, want: "duddddca upstream"},
		{name: "switching", status: node.Status{State: node.Switching, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "duddddca"},
		{name: "no way back", status: node.Status{State: node.Stopped, Epoch: 1, WritesTo: "new"}, progress: cutover.Progress{Hindrance: "x", CleanPasses: 2}, want: "dudddddc streaming"},
		{name: "finished", status: node.Status{State: node.Finished, Epoch: 1, WritesTo: "new"}, progress: cutover.Progress{Hindrance: "x"}, want: "dudddddd"},
		{name: "abandoned", status: node.Status{State: node.Finished, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "duuuuuud"},
		{name: "published", status: node.Status{State: streaming, Epoch: 1}, kafka: true, want: "ddd"},
	} {
		p := &config.Pipeline{From: &config.Store{Name: "old", MySQL: mysql}, To: &config.Store{Name: "new", MySQL: mysql}}
		if c.kafka {
			p.To.MySQL = nil
		}
		found, to := cutover.Findings{}, cutover.To
		if found.AddProgress(c.progress); c.status.WritesTo == "new" {
			to = cutover.From
		}
		gates, _ := found.Judge(to, nil)
		book := migration{pipeline: p, status: c.status, gates: gates, reads: c.reads}.playbook()
		var got strings.Builder
		for _, step := range book.Steps {
			got.WriteByte(step.State[0])
		}
		for _, gate := range book.Blockers {
			got.WriteString(" " + string(gate.Name))
		}
		if got.String() != c.want || book.Next == "" {
			t.Errorf("%s: got %q, next %q; want %q", c.name, &got, book.Next, c.want)
		}
	}
}
