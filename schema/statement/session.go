package statement

import "time"

// Session is the state that gives a statement its meaning, in a form that another server can take on.
type Session struct {
	Mode   uint64    `json:"mode"`             // sql_mode
	Offset string    `json:"offset,omitempty"` // of the time zone at Time, such as "+05:30"; empty is UTC
	Time   time.Time `json:"time,omitzero"`
	// ImplicitTimestamps says that explicit_defaults_for_timestamp was off.
	ImplicitTimestamps bool `json:"implicit_timestamps,omitempty"`
}

// Bits of sql_mode.
const (
	noAutoValueOnZero      = 1 << 19
	strictModes            = 1<<21 | 1<<22
	allowInvalidDates      = 1 << 25
	noEngineSubstitution   = 1 << 30
	padCharToFullLength    = 1 << 31
	timeTruncateFractional = 1 << 32
)

// Strict reports whether the session refused to change values in order to fit them.
func (s Session) Strict() bool { return s.Mode&strictModes != 0 }

// Lenient returns the session without its strict modes.
func (s Session) Lenient() Session {
	s.Mode &^= strictModes
	return s
}

// ForSteps returns the session in which SQL written by package schema converts
// values as the statement did. It accepts any definition that a source can
// have, such as one whose default is a zero date.
func (s Session) ForSteps() Session {
	s.Mode = s.Mode&(strictModes|padCharToFullLength|timeTruncateFractional) | noAutoValueOnZero | allowInvalidDates | noEngineSubstitution
	s.ImplicitTimestamps = false
	return s
}
