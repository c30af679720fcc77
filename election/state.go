package election

import (
	"maps"
	"slices"
	"time"

	"syncer/reads"
	"syncer/sink/ledger"
	"syncer/verify"
)

// auditLength is how many actions the state keeps.
const auditLength = 1000

// State is all that the log replicates. It holds no password and no row.
//
// Successive states share every map and slice but Pipelines itself, so a
// command replaces those and never changes them in place.
type State struct {
	Epoch     uint64              `json:"epoch"` // the highest that any pipeline has claimed
	File      string              `json:"file"`  // fingerprint of the pipeline file in force
	Pipelines map[string]Pipeline `json:"pipelines"`
	Removed   []string            `json:"removed,omitempty"` // members that may not join by themselves
	Audit     []Action            `json:"audit,omitempty"`   // oldest first
}

// Pipeline is the state of one pipeline. The zero Pipeline runs.
type Pipeline struct {
	Epoch uint64 `json:"epoch"`
	// Revision counts the orders that need a new attempt to take effect.
	Revision uint64            `json:"revision"`
	Paused   bool              `json:"paused,omitempty"`
	Stop     *Stop             `json:"stop,omitempty"`
	Recopy   map[string]string `json:"recopy,omitempty"` // the latest token of each table
	Decision Decision          `json:"decision,omitzero"`
	CopyRate *int              `json:"copy_rate,omitempty"` // overrides the file's; 0 is no limit
	// Positions holds what each source had applied a few seconds ago at most.
	// They are for people: a MySQL target's own rows are the authority.
	Positions map[string]string `json:"positions,omitempty"`

	Verification verify.Record `json:"verification,omitzero"`
	Cutover      Cutover       `json:"cutover,omitzero"`
	Reads        reads.Record  `json:"reads,omitzero"`
	// Book is the authority for a target that has no transactions.
	Book ledger.Book `json:"book,omitzero"`
}

// Stop is a fault that needs a person.
type Stop struct {
	At        time.Time `json:"at"`
	Cause     string    `json:"cause"`
	Statement string    `json:"statement,omitempty"` // ID of the statement that awaits a Decision
}

// Decision says what to do with a held statement.
type Decision struct {
	ID    string `json:"id"`
	Apply bool   `json:"apply"`
}

// Action records who asked for what.
type Action struct {
	At     time.Time `json:"at"`
	Who    string    `json:"who"`
	Verb   string    `json:"verb"`
	Object string    `json:"object"` // a pipeline or a member
	Detail string    `json:"detail,omitempty"`
}

func (s *State) clone() *State {
	next := *s
	next.Pipelines = make(map[string]Pipeline, len(s.Pipelines))
	maps.Copy(next.Pipelines, s.Pipelines)
	return &next
}

func (s *State) edit(name string, edit func(*Pipeline)) {
	p := s.Pipelines[name]
	edit(&p)
	s.Pipelines[name] = p
}

func (s *State) record(action Action) {
	s.Audit = append(slices.Clone(s.Audit[max(0, len(s.Audit)+1-auditLength):]), action)
}
