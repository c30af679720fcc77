package kafkastate

import (
	"slices"
	"strconv"
	"testing"

	"github.com/IBM/sarama"

	"syncer/internal/kafkarecord"
	"syncer/sink/sinktest"
)

func (s *State) mustTake(t *testing.T, e Entry) {
	t.Helper()
	if err := s.take(0, &sarama.Record{Key: e.Key(), Value: e.Value()}); err != nil {
		t.Fatal(err)
	}
}

func TestOfThePastOnlyWhatIsAskedForIsHeld(t *testing.T) {
	s := New(nil, "state")
	s.Hold("read", 7)
	for _, epoch := range []uint64{1, 2, 3, 4, 5, 6, 7, 3, 8, 9, 10} {
		table := sinktest.Items.Renamed(strconv.FormatUint(epoch, 10))
		s.mustTake(t, Entry{Definition: &kafkarecord.Definition{Table: table, Shape: sinktest.Shape}})
		for _, topic := range []string{"read", "written"} {
			s.mustTake(t, Entry{Revision: &Revision{Topic: topic, Stamp: kafkarecord.Stamp{Epoch: epoch}, Table: table}})
		}
	}
	before := s.History("read")
	s.Hold("read", 9)
	for held, h := range map[int]History{4: before, 2: s.History("read"), 1: s.History("written")} {
		if oldest := int64(11 - held); h.Len != 10 || len(h.held) != held || h.At(oldest).Stamp.Epoch != uint64(oldest) {
			t.Errorf("%d of %d revisions are held, want the last %d", len(h.held), h.Len, held)
		}
	}
	for _, p := range s.definitions.places {
		if p.def != nil && p.def.Table.Name != "10" {
			t.Errorf("definition %s is held", p.def.Table.Name)
		}
	}
}

func TestAClaimOutdatesOnlyLowerOnesOnItsTopics(t *testing.T) {
	s := New(nil, "state")
	for epoch, topics := range [][]string{{"b", "a"}, {"a", "b"}, {"a", "b", "c"}, {"a", "b"}, {"a", "b"}} {
		s.mustTake(t, Entry{Claim: &Claim{Pipeline: "p", Epoch: uint64(epoch), Topics: topics}})
	}
	if err := s.take(0, &sarama.Record{Key: []byte("claim/p/1")}); err != nil {
		t.Fatal(err)
	}
	if keys := s.Outdated(&Claim{Pipeline: "p", Epoch: 3, Topics: []string{"a", "b"}}); !slices.Equal(keys, []string{"claim/p/0"}) {
		t.Errorf("outdated: %v", keys)
	}
}
