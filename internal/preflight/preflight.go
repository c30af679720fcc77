// Package preflight finds what would keep the pipelines of a file from running
// correctly. It first gathers facts from every server at once, writing nothing,
// and then judges them without further I/O.
package preflight

import (
	"context"
	"fmt"
	"io"
	"sync"

	"syncer/internal/config"
	"syncer/internal/fault"
)

// Report is everything that a check found.
type Report struct {
	// Problems need a person before anything may be written.
	Problems []fault.Problem `json:"problems"`
	// Stops will stop one pipeline that has begun. The others may run beside it.
	Stops []fault.Problem `json:"stops"`
	// Unreachable lists the servers that could not be checked, for a reason that may pass.
	Unreachable []fault.Problem `json:"unreachable"`
	// Warnings keep nothing from starting. Among them is whatever is wrong with a
	// table whose copy has begun: only its running pipeline knows whether a schema
	// change is under way, and only a running pipeline can be told how to go on.
	Warnings []fault.Problem `json:"warnings"`
}

// Check examines the servers, accounts and tables of every pipeline.
func Check(ctx context.Context, file *config.File) Report {
	var (
		asking sync.WaitGroup
		kafka  clusters
		search searches
	)
	asking.Go(func() { kafka = gatherKafka(ctx, file) })
	asking.Go(func() { search = gatherSearch(ctx, file) })
	mysql := gather(ctx, file)
	asking.Wait()
	return judge(file, mysql, kafka, search)
}

// Print writes each finding with its fix.
func (r Report) Print(w io.Writer) {
	for _, section := range []struct {
		label    string
		findings []fault.Problem
	}{{"warning", r.Warnings}, {"unreachable", r.Unreachable}, {"problem", r.Stops}, {"problem", r.Problems}} {
		for _, p := range section.findings {
			fmt.Fprintf(w, "%s: %s: %s\n  fix: %s\n", section.label, p.Where, p.What, p.Fix)
		}
	}
}
