package node

import (
	"strings"
	"sync/atomic"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/engine/passive"
)

// CutoverStatus describes a pipeline's fences. The counts are since this member
// started, but for Refused, which is since the servers did.
type CutoverStatus struct {
	Armed        bool           `json:"armed"`
	Switch       uint64         `json:"switch"`
	SwitchedAt   time.Time      `json:"switched_at,omitzero"`
	PauseSeconds *float64       `json:"pause_seconds"` // of this member's last switch
	Refused      *int64         `json:"refused_writes"`
	DualWrites   int64          `json:"dual_writes"`
	Strays       int64          `json:"stray_writes"`
	LastStray    *passive.Stray `json:"last_stray,omitempty"`
	HooksPending bool           `json:"hooks_pending"`
	Error        string         `json:"error"`
}

// showCutover completes a status, whose state a switch or a finish overrides.
func (r *runner) showCutover(s *Status, c election.Cutover) {
	s.WritesTo, s.From, s.To = r.store(c.Writer), r.store(c.Writer), r.store(c.Writer.Other())
	if s.Direction = "forward"; c.Writer == cutover.To {
		s.Direction = "reverse"
	}
	var faults []string
	for _, fault := range []*atomic.Pointer[error]{&r.cut.postsFault, &r.cut.triggersFault, &r.cut.hooksFault} {
		if err := fault.Load(); err != nil && *err != nil {
			faults = append(faults, (*err).Error())
		}
	}
	s.Cutover = CutoverStatus{Armed: c.Armed, Switch: c.Turned, SwitchedAt: c.TurnedAt, PauseSeconds: r.cut.pause.Load(),
		Refused: r.cut.refused.Load(), DualWrites: r.counters.DualWrites.Load(), Strays: r.counters.Strays.Load(),
		LastStray: r.counters.LastStray.Load(), HooksPending: r.untold(c), Error: strings.Join(faults, "; ")}
	switch {
	case c.Finished:
		s.State, s.Error, s.HeldStatement = Finished, "", ""
	case c.Switching():
		s.State, s.Error = Switching, s.Cutover.Error
	}
}
