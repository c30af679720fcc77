package node

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"syncer/election"
	"syncer/internal/engine"
)

// State is a pipeline's condition: an engine.Phase, or one of the constants below.
type State string

// The states in which no rows flow.
const (
	Paused    State = "paused"
	Retrying  State = "retrying" // a fault that can pass by itself
	Stopped   State = "stopped"  // a fault that needs a person
	Switching State = "switching"
	Finished  State = "finished"
)

// States lists every state.
func States() []State {
	return []State{
		State(engine.Starting), State(engine.Waiting), State(engine.Copying), State(engine.Streaming),
		Paused, Retrying, Stopped, Switching, Finished,
	}
}

// Status describes a pipeline. Whatever only a running flow can know, each lag
// above all, is nil while none runs.
type Status struct {
	Name       string   `json:"name"`
	State      State    `json:"state"`
	Direction  string   `json:"direction"`
	WritesTo   string   `json:"writes_to"` // the store that takes the application's writes
	LagSeconds *float64 `json:"lag_seconds"`
	Error      string   `json:"error"`

	From          string              `json:"from"`
	To            string              `json:"to"`
	Epoch         uint64              `json:"epoch"`
	Activity      string              `json:"activity,omitempty"`
	HeldStatement string              `json:"held_statement,omitempty"`
	CopyRate      int                 `json:"copy_rate"` // the limit in rows a second; 0 for none
	DeadLetters   int                 `json:"dead_letters"`
	Copy          engine.CopyStatus   `json:"copy"`
	Sources       []Source            `json:"sources"`
	Shards        []engine.LaneStatus `json:"shards"` // one for each target database
	Verification  Verification        `json:"verification"`
	Cutover       CutoverStatus       `json:"cutover"`
}

// Source describes one source server. Positions are GTID sets.
type Source struct {
	Name          string     `json:"name"`
	Executed      *string    `json:"executed"`
	Read          *string    `json:"read"`
	Applied       string     `json:"applied"`
	Behind        *int64     `json:"transactions_behind"`
	LagSeconds    *float64   `json:"lag_seconds"`
	RetainedUntil *time.Time `json:"retained_until"`
}

// Pipelines describes every pipeline, in the file's order. A node that does not
// lead can tell only what the log has brought it.
func (n *Node) Pipelines() []Status {
	statuses := make([]Status, len(n.runners))
	for i, r := range n.runners {
		statuses[i] = r.status()
	}
	return statuses
}

// Pipeline describes one pipeline.
func (n *Node) Pipeline(name string) (Status, error) {
	r, err := n.runner(name)
	if err != nil {
		return Status{}, err
	}
	return r.status(), nil
}

func (r *runner) status() Status {
	record := r.record()
	s := r.flowStatus(record, r.look())
	r.showCutover(&s, record.Cutover)
	return s
}

func (r *runner) flowStatus(record election.Pipeline, v view) Status {
	s := Status{
		Name: r.pipeline.Name, State: State(engine.Starting), Epoch: record.Epoch, CopyRate: r.copyRate(record), DeadLetters: len(record.Book.Letters),
		Sources: []Source{}, Shards: []engine.LaneStatus{}, Verification: r.verification(record.Verification, time.Time{}),
	}
	if v.flow != nil && v.attempt.Err() == nil {
		live := v.flow.Status()
		s.Activity = live.Activity
		if live.Phase != engine.Starting {
			s.State = State(live.Phase)
			s.showFlow(live)
			s.Verification = r.verification(record.Verification, r.levelSince(live))
			return s
		}
	}
	s.showFlow(v.last)
	s.forgetPresent(record)

	obstacle := v.fault
	if obstacle == nil {
		obstacle = r.hindrance()
	}
	switch stop := r.stop(record); {
	case stop != nil:
		s.State, s.Error, s.HeldStatement = Stopped, stop.Cause, stop.Statement
	case record.Paused:
		s.State = Paused
	case obstacle != nil:
		s.State, s.Error = Retrying, obstacle.Error()
	}
	return s
}

// hindrance says what keeps the pipeline from starting, as far as this node knows.
func (r *runner) hindrance() error {
	n := r.node
	if err := n.clusterProblem(); err != nil {
		return err
	}
	if leader := n.Cluster.Leader().ID; leader != n.Cluster.ID() {
		return fmt.Errorf("member %s gets no answer from the leader, %s", n.Cluster.ID(), leader)
	}
	if !r.unchecked() {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.failing
}

func (s *Status) showFlow(flow engine.Status) {
	s.LagSeconds, s.Copy = flow.LagSeconds, flow.Copy
	s.Copy.Tables = append([]engine.TableStatus{}, flow.Copy.Tables...)
	s.Shards = append(s.Shards, flow.Lanes...)
	for _, from := range flow.Sources {
		source := Source{Name: from.Name, Read: &from.Read, Applied: from.Applied, LagSeconds: from.LagSeconds, RetainedUntil: from.RetainedUntil}
		if from.LagSeconds != nil {
			source.Executed, source.Behind = &from.Executed, &from.Behind
		}
		s.Sources = append(s.Sources, source)
	}
}

// forgetPresent keeps, of a flow that has ended, only what is still true.
func (s *Status) forgetPresent(record election.Pipeline) {
	s.LagSeconds, s.Copy.SecondsLeft, s.Copy.RowsPerSecond = nil, nil, 0
	for i := range s.Shards {
		s.Shards[i].LagSeconds = nil
	}
	for i, source := range s.Sources {
		s.Sources[i] = Source{Name: source.Name, Applied: source.Applied, RetainedUntil: source.RetainedUntil}
	}
	if len(s.Sources) == 0 {
		for _, name := range slices.Sorted(maps.Keys(record.Positions)) {
			s.Sources = append(s.Sources, Source{Name: name, Applied: record.Positions[name]})
		}
	}
}
