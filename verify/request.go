package verify

import "fmt"

// Mode says which rows a pass compares.
type Mode string

// The modes.
const (
	Full   Mode = "full"
	Sample Mode = "sample"
	Recent Mode = "recent"
)

// Request describes a pass.
type Request struct {
	Mode   Mode `json:"mode"`
	Repair bool `json:"repair"`
	// Percent is the share of the rows in a sample.
	Percent float64 `json:"percent,omitempty"`
	// WithinSeconds is how far back changed keys count, in a recent pass or beside a sample.
	WithinSeconds float64 `json:"within_seconds,omitempty"`
}

// Complete fills in what a request leaves out, and refuses one that makes no sense.
func (p Policy) Complete(r Request) (Request, error) {
	if r.Mode == "" {
		r.Mode = Full
	}
	if r.Mode == Sample && r.Percent == 0 {
		r.Percent = p.SamplePercent
	}
	if r.Mode == Recent && r.WithinSeconds == 0 {
		r.WithinSeconds = p.RecentWithin.Seconds()
	}
	switch {
	case r.Mode != Full && r.Mode != Sample && r.Mode != Recent:
		return r, fmt.Errorf("there is no mode %q: use full, sample or recent", r.Mode)
	case r.Percent < 0 || r.Percent > 100 || r.Percent > 0 && r.Mode != Sample:
		return r, fmt.Errorf("a percentage must be above 0 and at most 100, and goes only with mode %s", Sample)
	case r.WithinSeconds < 0 || r.WithinSeconds > 0 && r.Mode == Full:
		return r, fmt.Errorf("a period of changes must be above 0, and does not go with mode %s", Full)
	}
	return r, nil
}
