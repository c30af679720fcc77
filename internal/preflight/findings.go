package preflight

import (
	"fmt"
	"strings"

	"syncer/internal/fault"
)

type severity uint8

const (
	problem severity = iota
	stop
	warning
	unreachable
)

// flaw is something wrong with whatever it is said of.
type flaw struct{ what, fix string }

// findings gathers flaws so that one shared by a thousand shards is told once.
type findings struct {
	list  []*finding
	index map[findingKey]*finding
}

type findingKey struct {
	severity   severity
	scope      string // such as "store new"
	noun, what string
}

type finding struct {
	findingKey
	names []string // of the servers or tables that have the flaw
	named map[string]bool
	fix   string // for the first of them
}

// about returns a function that records flaws of one named server, database or table.
func (f *findings) about(level severity, scope, noun, name string) func(...flaw) {
	return func(flaws ...flaw) {
		for _, flaw := range flaws {
			key := findingKey{level, scope, noun, flaw.what}
			if f.index[key] == nil {
				f.index[key] = &finding{findingKey: key, fix: flaw.fix, named: map[string]bool{}}
				f.list = append(f.list, f.index[key])
			}
			if found := f.index[key]; !found.named[name] {
				found.names, found.named[name] = append(found.names, name), true
			}
		}
	}
}

func (f *findings) report() Report {
	lists := [...][]fault.Problem{problem: {}, stop: {}, warning: {}, unreachable: {}}
	for _, found := range f.list {
		p := fault.Problem{Where: found.scope + ", " + found.noun + " " + found.names[0], What: found.what, Fix: found.fix}
		if len(found.names) > 1 {
			p.Where = found.scope + ", " + found.noun + "s " + abridge(found.names)
			p.Fix += "; likewise for the others"
		}
		lists[found.severity] = append(lists[found.severity], p)
	}
	return Report{Problems: lists[problem], Stops: lists[stop], Warnings: lists[warning], Unreachable: lists[unreachable]}
}

func abridge(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// flawsOf unpacks an error that may join several fault.Problems.
func flawsOf(err error, otherwise string) (flaws []flaw) {
	switch err := err.(type) { //nolint:errorlint // The tree is walked here, not searched.
	case nil:
	case fault.Problem:
		flaws = []flaw{{err.What, err.Fix}}
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			flaws = append(flaws, flawsOf(part, otherwise)...)
		}
	default:
		flaws = []flaw{{err.Error(), otherwise}}
	}
	return flaws
}
