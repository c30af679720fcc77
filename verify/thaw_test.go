package verify

import (
	"testing"
	"time"
)

func TestPassUnderWayDoesNotUndoAnAcknowledgement(t *testing.T) {
	start := time.Unix(1_800_000_000, 0)
	for _, acknowledged := range []bool{true, false} {
		report := Report{Slot: Ordered, StartedAt: start}
		record := Record{}.Begin(report)
		if acknowledged {
			record = record.Acknowledged()
		}
		report.Differences, report.FinishedAt = []Difference{{Outcome: Frozen, Repairs: 3}}, start.Add(time.Second)
		record = record.Advance(report, report.FinishedAt)
		if frozen := record.Open[0].Outcome == Frozen; frozen == acknowledged || (len(record.Strikes) == 0) != acknowledged {
			t.Errorf("acknowledged %t: outcome %s, strikes %v", acknowledged, record.Open[0].Outcome, record.Strikes)
		}
	}
}
