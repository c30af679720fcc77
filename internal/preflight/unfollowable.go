package preflight

import (
	"syncer/internal/fault"
	"syncer/schema"
)

// Unfollowable finds what Check would hold against a source table by its definition alone.
func Unfollowable(database string, def *schema.Table) []fault.Problem {
	var problems []fault.Problem
	for _, f := range unfollowable(shard{place: place{database, def.Name}}, def) {
		problems = append(problems, fault.Problem{Where: "table " + def.Name, What: f.what, Fix: f.fix})
	}
	return problems
}
