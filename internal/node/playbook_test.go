package node

import (
	"strings"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/reads"
)

func TestPlaybookFollowsTheGates(t *testing.T) {
	mysql := []config.Database{{}}
	streaming, copied := State(engine.Streaming), engine.CopyStatus{Tables: []engine.TableStatus{{Stage: engine.Copied}}}
	all := reads.Setting{Percent: 100}
	held := &Reads{Setting: all, Gates: []cutover.Gate{{Name: "hold", Verdict: cutover.Failed}}}
	for _, c := range []struct {
		name     string
		status   Status
		progress cutover.Progress
		reads    *Reads
		kafka    bool
		// want has the first letter of each step's state, and then the blockers.
		want string
	}{
		{name: "unchecked", status: Status{State: Retrying}, progress: cutover.Progress{Hindrance: "x"}, want: "cuaaaaaa streaming"},
		{name: "copying", status: Status{State: State(engine.Copying), Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "ducaaaaa"},
		{name: "paused, progress unknown", status: Status{State: Paused, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "ducaaaaa streaming"},
		{name: "stopped after the copy", status: Status{State: Stopped, Epoch: 1, Copy: copied}, progress: cutover.Progress{Hindrance: "x", CleanPasses: 1}, want: "dudcaaaa streaming"},
		{name: "verified but not steady", status: Status{State: streaming, Epoch: 1}, progress: cutover.Progress{SteadyFor: time.Minute}, want: "dudcdaaa steady"},
		{name: "differences", status: Status{State: streaming, Epoch: 1}, progress: cutover.Progress{CleanPasses: 2, Differences: 1}, want: "duddcaaa verified differences"},
		{name: "reads are holding", status: Status{State: streaming, Epoch: 1}, reads: held, want: "dudddcaa hold"},
		{name: "reads have held", status: Status{State: streaming, Epoch: 1}, reads: &Reads{Setting: all}, progress: cutover.Progress{UnfinishedUpstreams: []string{"up"}}, want: "duddddca upstream"},
		{name: "switching", status: Status{State: Switching, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "duddddca"},
		{name: "no way back", status: Status{State: Stopped, Epoch: 1, WritesTo: "new"}, progress: cutover.Progress{Hindrance: "x", CleanPasses: 2}, want: "dudddddc streaming"},
		{name: "finished", status: Status{State: Finished, Epoch: 1, WritesTo: "new"}, progress: cutover.Progress{Hindrance: "x"}, want: "dudddddd"},
		{name: "abandoned", status: Status{State: Finished, Epoch: 1}, progress: cutover.Progress{Hindrance: "x"}, want: "duuuuuud"},
		{name: "published", status: Status{State: streaming, Epoch: 1}, kafka: true, want: "ddd"},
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
