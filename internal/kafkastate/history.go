package kafkastate

import (
	"math"
	"slices"
)

// History is the last of a topic's revisions. They are numbered from 1, over all that it has had.
type History struct {
	Len  int64
	held []Revision // never changed in place
}

// At returns the latest revision, or one that Hold has asked for.
func (h History) At(number int64) *Revision { return &h.held[len(h.held)-1-int(h.Len-number)] }

type history struct {
	History
	from int64 // the number of the oldest revision to hold
}

func (s *State) historyOf(topic string) *history {
	if s.histories[topic] == nil {
		s.histories[topic] = &history{from: math.MaxInt64}
	}
	return s.histories[topic]
}

// add passes over the revision of a writer that had been replaced.
func (h *history) add(r Revision) {
	if h.Len == 0 || h.At(h.Len).Stamp.Compare(r.Stamp) < 0 {
		h.Len, h.held = h.Len+1, append(h.held, r)
		h.forget()
	}
}

func (h *history) forget() {
	if wanted := int(max(h.Len-h.from+1, 1)); wanted < len(h.held) {
		h.held = slices.Clone(h.held[len(h.held)-wanted:])
	}
}

// Hold keeps a topic's revisions from that number on. It must first be called before
// any Refresh, and then never with a lower number.
func (s *State) Hold(topic string, from int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.historyOf(topic)
	h.from = from
	h.forget()
}

// History returns a topic's revisions as of now.
func (s *State) History(topic string) History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.historyOf(topic).History
}

// Latest returns the last of a topic's revisions, if it has any.
func (s *State) Latest(topic string) (Revision, bool) {
	if h := s.History(topic); h.Len > 0 {
		return *h.At(h.Len), true
	}
	return Revision{}, false
}
