package reads

import (
	"errors"
	"slices"

	"syncer/cutover"
)

// Order asks for a change. What it leaves out stays as it is.
type Order struct {
	// Percent of zero also ends shadow reads, unless ShadowPercent is given.
	Percent       *int      `json:"percent,omitempty"`
	Next          bool      `json:"next,omitempty"`
	Auto          bool      `json:"auto,omitempty"`
	Allow         *[]string `json:"allow,omitempty"`
	ShadowPercent *float64  `json:"shadow_percent,omitempty"`
	SkipGates     []string  `json:"skip_gates,omitempty"`
}

// Check refuses an order that makes no sense, whatever the state.
func (o Order) Check() error {
	switch {
	case o.Percent != nil && (*o.Percent < 0 || *o.Percent > 100):
		return errors.New("the share must be from 0 to 100")
	case o.ShadowPercent != nil && !(*o.ShadowPercent >= 0 && *o.ShadowPercent <= 100):
		return errors.New("the part of shadow reads must be from 0 to 100")
	case o.Percent != nil && o.Next:
		return errors.New("give a share or next, not both")
	}
	return cutover.CheckSkips(o.SkipGates, Skippable())
}

// Obey returns the setting that an order asks for. Only a rise has gates to pass.
func (s Situation) Obey(o Order) (next Setting, gates []cutover.Gate, open bool) {
	next = s.Record.Setting
	switch next.Auto = next.Auto || o.Auto; {
	case o.Next:
		next.Percent = s.Next()
	case o.Percent != nil:
		if next.Percent, next.Auto = *o.Percent, o.Auto; next.Percent == 0 {
			next.ShadowPercent = 0
		}
	}
	rise := next.Percent > s.Record.Percent
	if (rise || o.Auto) && next.ShadowPercent == 0 {
		next.ShadowPercent = s.Policy.ShadowPercent
	}
	if o.ShadowPercent != nil {
		next.ShadowPercent = *o.ShadowPercent
	}
	if o.Allow != nil {
		next.Allow = slices.Compact(slices.Sorted(slices.Values(*o.Allow)))
	}
	if !rise {
		return next, nil, true
	}
	gates, open = s.Judge(next.Percent, o.SkipGates)
	return next, gates, open
}
