package position

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"
)

// Set is an exact set of GTIDs. The zero Set is empty. Add and Remove change a
// set in place, so one that is shared must be cloned first; every other method
// leaves its operands alone.
type Set struct {
	// Invariant: sorted by origin, and no run is empty.
	runs []run
}

type run struct {
	origin Origin
	// Invariant: sorted, and neither overlapping nor adjacent.
	spans []span
}

// span is inclusive at both ends.
type span struct{ first, last int64 }

func (s Set) find(o Origin) (int, bool) {
	return slices.BinarySearchFunc(s.runs, o, func(r run, o Origin) int {
		return cmp.Or(bytes.Compare(r.origin.UUID[:], o.UUID[:]), cmp.Compare(r.origin.Tag, o.Tag))
	})
}

func (s Set) spans(o Origin) []span {
	if i, ok := s.find(o); ok {
		return s.runs[i].spans
	}
	return nil
}

// Add puts g in the set, and with a number in a topic all that come before it.
func (s *Set) Add(g GTID) {
	if !g.inTopic() {
		s.addSpan(g.Origin, span{g.Number, g.Number})
	} else if g.Number > 0 {
		s.addSpan(g.Origin, span{1, g.Number})
	}
}

func (s *Set) addSpan(o Origin, add span) {
	i, ok := s.find(o)
	if !ok {
		s.runs = slices.Insert(s.runs, i, run{o, []span{add}})
		return
	}
	spans := s.runs[i].spans
	if tail := &spans[len(spans)-1]; tail.last == add.first-1 {
		tail.last = add.last
		return
	}
	from := sort.Search(len(spans), func(j int) bool { return spans[j].last >= add.first-1 })
	to := from
	for ; to < len(spans) && spans[to].first-1 <= add.last; to++ {
		add = span{min(add.first, spans[to].first), max(add.last, spans[to].last)}
	}
	s.runs[i].spans = slices.Replace(spans, from, to, add)
}

// Remove takes g out of the set.
func (s *Set) Remove(g GTID) {
	var one Set
	one.Add(g)
	*s = s.Minus(one)
}

// Has reports whether g is in the set.
func (s Set) Has(g GTID) bool { return covers(s.spans(g.Origin), span{g.Number, g.Number}) }

// Contains reports whether every GTID of other is in the set.
func (s Set) Contains(other Set) bool {
	for _, r := range other.runs {
		mine := s.spans(r.origin)
		for _, sp := range r.spans {
			if !covers(mine, sp) {
				return false
			}
		}
	}
	return true
}

func covers(spans []span, want span) bool {
	i := sort.Search(len(spans), func(j int) bool { return spans[j].last >= want.last })
	return i < len(spans) && spans[i].first <= want.first
}

// IsEmpty reports whether the set has no GTID.
func (s Set) IsEmpty() bool { return len(s.runs) == 0 }

// Count returns the number of GTIDs in the set.
func (s Set) Count() int64 {
	var n int64
	for _, r := range s.runs {
		if strings.HasSuffix(r.origin.Tag, stampSuffix) {
			continue
		}
		for _, sp := range r.spans {
			n += sp.last - sp.first + 1
		}
	}
	return n
}

// Clone returns a set that shares no memory with s.
func (s Set) Clone() Set {
	runs := slices.Clone(s.runs)
	for i := range runs {
		runs[i].spans = slices.Clone(runs[i].spans)
	}
	return Set{runs}
}

// Union returns the GTIDs that are in either set.
func (s Set) Union(other Set) Set {
	out := s.Clone()
	for _, r := range other.runs {
		for _, sp := range r.spans {
			out.addSpan(r.origin, sp)
		}
	}
	return out
}

// Intersect returns the GTIDs that are in both sets.
func (s Set) Intersect(other Set) Set { return s.Minus(s.Minus(other)) }

// Minus returns the GTIDs of s that are not in other.
func (s Set) Minus(other Set) Set {
	var out Set
	for _, r := range s.runs {
		if left := subtract(r.spans, other.spans(r.origin)); len(left) > 0 {
			out.runs = append(out.runs, run{r.origin, left})
		}
	}
	return out
}

func subtract(spans, cuts []span) []span {
	var left []span
	for _, sp := range spans {
		for ; len(cuts) > 0 && cuts[0].first <= sp.last; cuts = cuts[1:] {
			cut := cuts[0]
			if cut.first > sp.first {
				left = append(left, span{sp.first, cut.first - 1})
			}
			sp.first = max(sp.first, cut.last+1)
			if cut.last > sp.last {
				break // The cut reaches into the next span too.
			}
		}
		if sp.first <= sp.last {
			left = append(left, sp)
		}
	}
	return left
}
