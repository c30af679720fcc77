package transform

import (
	"errors"
	"fmt"

	"syncer/internal/fault"
)

// refuse makes a problem whose place the caller fills in with at.
func refuse(what, fix string) error { return fault.Problem{What: what, Fix: fix} }

// at gives err its place. An error without a fix comes from evaluating a row.
func at(where string, err error) fault.Problem {
	problem := fault.Problem{
		What: err.Error(),
		Fix:  "change the expression or its type to allow for such rows, or correct the row at the source",
	}
	errors.As(err, &problem)
	problem.Where = where
	return problem
}

func collision(name string) error {
	return refuse(fmt.Sprintf("two columns would be named %s", name), "rename or drop one of them")
}

type findings []fault.Problem

// add ignores a nil error.
func (f *findings) add(where string, err error) {
	if err != nil {
		*f = append(*f, at(where, err))
	}
}

// err returns the problems joined, or nil.
func (f *findings) err() error {
	errs := make([]error, len(*f))
	for i, problem := range *f {
		errs[i] = problem
	}
	return errors.Join(errs...)
}
