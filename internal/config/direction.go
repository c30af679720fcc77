package config

import (
	"fmt"
	"slices"

	"syncer/cutover"
	"syncer/internal/fault"
)

// Stores returns the pipeline's two stores, indexed by cutover.Side.
func (p *Pipeline) Stores() [2]*Store { return [2]*Store{cutover.From: p.From, cutover.To: p.To} }

// Directed returns the pipeline as it runs while that side takes writes.
func (p *Pipeline) Directed(writer cutover.Side) (*Pipeline, error) {
	if writer == cutover.From {
		return p, nil
	}
	return p.Reverse()
}

// Switchable reports whether an application could write either store.
func (p *Pipeline) Switchable() bool { return len(p.From.MySQL) > 0 && len(p.To.MySQL) > 0 }

// Reverse returns the pipeline with its ends exchanged. Its error is a fault.Problem.
func (p *Pipeline) Reverse() (*Pipeline, error) {
	back := *p
	back.From, back.To, back.Reversed, back.Tables = p.To, p.From, !p.Reversed, slices.Clone(p.Tables)
	back.Copy.FromReplica = p.Copy.FromReplica && !slices.ContainsFunc(p.To.MySQL, func(db Database) bool { return len(db.Replicas) == 0 })
	for i, table := range p.Tables {
		inverse, err := table.Transform.Invert()
		if err != nil {
			return nil, fault.Problem{Where: fmt.Sprintf("pipeline %s, table %s", p.Name, table.Name),
				What: "its transform cannot be undone: " + err.Error(), Fix: "only rename and reorder columns in a pipeline that is to be switched"}
		}
		back.Tables[i].Transform, back.Tables[i].Indexes = inverse, nil
	}
	return &back, nil
}

// LaneName is the name under which the pipeline's lanes into one of its stores are
// kept. One database can be in both stores, so each direction has its own.
func (p *Pipeline) LaneName(into *Store) string {
	if (into == p.From) != p.Reversed {
		return p.Name + ":reverse"
	}
	return p.Name
}
