package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
)

// Error lists everything wrong with a file, by line. Each Where begins with file:line.
type Error struct{ Problems []fault.Problem }

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = fmt.Sprintf("%s: %s\n  fix: %s", p.Where, p.What, p.Fix)
	}
	return strings.Join(lines, "\n")
}

// report gathers the problems of one file.
type report struct {
	file    string
	entries []reportEntry
	tables  int // in the layouts read so far
}

type reportEntry struct {
	line    int
	problem fault.Problem
}

func (r *report) add(line int, path, what, fix string) {
	where := fmt.Sprintf("%s:%d", r.file, line)
	if path != "" {
		where += ": " + path
	}
	r.entries = append(r.entries, reportEntry{line, fault.Problem{Where: where, What: what, Fix: fix}})
}

func (r *report) error() *Error {
	slices.SortFunc(r.entries, func(a, b reportEntry) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.problem.Error(), b.problem.Error()))
	})
	e := &Error{}
	for _, entry := range slices.Compact(r.entries) {
		e.Problems = append(e.Problems, entry.problem)
	}
	return e
}
