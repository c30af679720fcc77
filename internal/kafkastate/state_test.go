package kafkastate

import (
	"testing"

	"github.com/IBM/sarama"

	"syncer/internal/kafkarecord"
	"syncer/schema"
	"syncer/sink/sinktest"
)

func TestAHistoryHoldsEachDefinitionOnce(t *testing.T) {
	s := New(nil, "state")
	before, after := sinktest.Items, sinktest.Items.Renamed("other")
	for epoch := range uint64(10) {
		revision := Revision{Topic: "t", Stamp: kafkarecord.Stamp{Epoch: epoch + 1}, Table: after, Change: &schema.Change{Before: before, After: after}}
		if err := s.take(&sarama.Record{Value: Entry{Revision: &revision}.Value()}); err != nil {
			t.Fatal(err)
		}
		before, after = after, before
	}
	held := map[*schema.Table]bool{}
	for _, r := range s.Revisions("t") {
		held[r.Table], held[r.Change.Before], held[r.Change.After] = true, true, true
	}
	if last, _ := s.Latest("t"); len(s.Revisions("t")) != 10 || len(held) != 2 || last.Table.Name != before.Name {
		t.Errorf("%d revisions hold %d definitions, and end with %s", len(s.Revisions("t")), len(held), last.Table.Name)
	}
}
