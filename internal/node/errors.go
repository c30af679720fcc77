package node

import (
	"errors"
	"fmt"

	"syncer/election"
)

// NotFound says that the file has no such pipeline or table.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// BadRequest says that an order makes no sense, whatever the state.
type BadRequest struct{ error }

// ErrHandedOver says that a request is now for the new leader to carry out.
var ErrHandedOver = errors.New("this member has handed over")

func (r *runner) refuseFinished() error {
	if c := r.record().Cutover; c.Finished {
		return election.Refusal(fmt.Sprintf("pipeline %s is finished, and store %s takes writes for good", r.pipeline.Name, r.store(c.Writer)))
	}
	return nil
}

// halted refuses on behalf of a pipeline that will not run until a person acts.
func (r *runner) halted(record election.Pipeline) error {
	switch name, stop := r.pipeline.Name, r.stop(record); {
	case record.Cutover.Finished:
		return r.refuseFinished()
	case stop != nil:
		return election.Refusal(fmt.Sprintf("pipeline %s is stopped: %s", name, stop.Cause))
	case record.Paused:
		return election.Refusal(fmt.Sprintf("pipeline %s is paused; go on with: syncer resume %s", name, name))
	}
	return nil
}

// StoreFault says that a store has failed a verb, so that another leader would fare no better.
type StoreFault struct{ error }

func (e StoreFault) Unwrap() error { return e.error }
