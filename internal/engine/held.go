package engine

import (
	"errors"
	"fmt"

	"syncer/internal/ddl"
	"syncer/internal/fault"
)

// Decision answers the HeldStatement with that ID.
type Decision struct {
	ID    string `json:"id"`
	Apply bool   `json:"apply"` // else skip
}

// HeldStatement stops a pipeline until a person decides to apply or skip a statement.
type HeldStatement struct {
	ID string // what a Decision must name
	fault.Problem
}

func (f *Flow) decision(id string) ddl.Decision {
	switch order := f.cfg.Orders.Statement; {
	case order.ID != id:
		return ddl.Undecided
	case order.Apply:
		return ddl.Apply
	default:
		return ddl.Skip
	}
}

// held makes a HeldStatement of an error that asks for a decision, and leaves any other alone.
func (f *Flow) held(id, where string, err error) error {
	h, ok := errors.AsType[*ddl.Held](err)
	if !ok {
		return err
	}
	command := "`syncer ddl " + f.cfg.Pipeline.Name
	skip := fmt.Sprintf("%s skip` %s", command, h.Skip)
	if h.Skip == "" {
		skip = "it cannot be skipped, since later rows would be wrong"
	}
	return HeldStatement{id, fault.Problem{Where: where, What: h.Cause, Fix: fmt.Sprintf("%s apply` %s; %s", command, h.Apply, skip)}}
}
