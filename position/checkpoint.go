package position

// Progress is how much of one source has been applied.
type Progress struct {
	Done Set `json:"done"`
	// Partial counts the applied changes of transactions that were too large to
	// commit in one piece. Invariant: none of them is in Done.
	Partial map[GTID]int `json:"partial,omitempty"`
}

// Has reports whether the change with that ordinal in transaction g is applied.
func (p Progress) Has(g GTID, ordinal int) bool { return ordinal < p.Partial[g] || p.Done.Has(g) }

// Begun returns every transaction of which anything is applied.
func (p Progress) Begun() Set {
	begun := p.Done.Clone()
	for g := range p.Partial {
		begun.Add(g)
	}
	return begun
}

// Union returns all that is applied in either.
func (p Progress) Union(other Progress) Progress {
	out := Progress{Done: p.Done.Union(other.Done)}
	for _, partial := range []map[GTID]int{p.Partial, other.Partial} {
		for g, changes := range partial {
			if out.Done.Has(g) {
				continue
			}
			if out.Partial == nil {
				out.Partial = map[GTID]int{}
			}
			out.Partial[g] = max(out.Partial[g], changes)
		}
	}
	return out
}

// Checkpoint is the progress of each source of a pipeline. A source goes by the
// index of its first database in the store, which a failover does not change.
type Checkpoint map[int]Progress
