// Package parallel runs jobs of which none may be given up because another has failed.
package parallel

import "golang.org/x/sync/errgroup"

// All calls do with every number below n, at most limit at a time, and returns the error of each call.
func All(n, limit int, do func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	_ = group.Wait() // Failures are in errs.
	return errs
}
