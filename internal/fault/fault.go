// Package fault sorts errors by what must happen next: a transient fault is
// retried from the checkpoint, and any other stops its pipeline for a person.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Transient marks err as a fault that can pass by itself. It returns nil for nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transient{err}
}

// IsTransient reports whether err, or an error it wraps, was marked Transient.
func IsTransient(err error) bool { return errors.As(err, new(transient)) }

// Problem is a fault that needs a person, together with the way forward.
type Problem struct {
	Where string `json:"where"` // the store, table or row, such as "store old, table orders"
	What  string `json:"what"`
	Fix   string `json:"fix"`
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %s; fix: %s", p.Where, p.What, p.Fix) }

// For returns an error's text for the operator of a pipeline. Code that does not
// know which pipeline it serves writes PIPELINE in the commands that it advises.
func For(pipeline string, err error) string {
	return strings.ReplaceAll(err.Error(), " PIPELINE`", " "+pipeline+"`")
}
