// Package route decides which shard table holds a row. It does no I/O.
//
// A layout is two independent choices: a rule, which turns a key into a shard
// number, and a placement, which gives each number a database and a table name.
package route

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
)

// MaxShards is the most tables that one layout may have.
const MaxShards = 1 << 16

// Shard is one physical table.
type Shard struct {
	Database int // index among the store's databases
	Table    string
}

// Layout says where the rows of one table live in a store. It is immutable.
type Layout struct {
	spec   Spec
	rule   *rule // nil when rows are not split
	gene   Gene
	shards []Shard
	// splitting is equal for rules that give every row the same shard number out of as many.
	splitting string
}

// New validates a spec. The Where of each problem is the pipeline file's name
// for the setting at fault.
func New(s Spec) (*Layout, []fault.Problem) {
	var problems findings
	way, known := findRoute(s.Route, &problems)
	if !known {
		return nil, problems
	}
	s.checkSettings(way, &problems)
	l := &Layout{spec: s}
	if way.build != nil {
		l.rule = way.build(&s, &problems)
	}
	if len(problems) > 0 && !way.sized {
		return nil, problems // The number of shards is in doubt, so placing them would only add noise.
	}
	if l.shards = s.place(l.rule, &problems); len(problems) == 0 {
		l.gene = s.Gene.complete(l.rule, &problems)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if r := l.rule; r != nil {
		l.splitting = fmt.Sprintf("%s%s of %x", r.name, r.settings, strings.ToLower(strings.Join(r.columns(), "\x00")))
	}
	return l, nil
}

type findings []fault.Problem

func (f *findings) add(setting, what, fix string) {
	*f = append(*f, fault.Problem{Where: setting, What: what, Fix: fix})
}

// refuse is add for a function that builds a rule.
func (f *findings) refuse(setting, what, fix string) *rule {
	f.add(setting, what, fix)
	return nil
}

// Route returns the name of the route, which is empty for a table that is whole.
func (l *Layout) Route() string { return l.spec.Route }

// Shards lists the physical tables by shard number; a broadcast table has one
// in each database. The caller must not modify the result.
func (l *Layout) Shards() []Shard { return l.shards }

// Broadcast reports whether every shard holds every row.
func (l *Layout) Broadcast() bool { return l.spec.Route == Broadcast }

// Columns lists the columns that decide a row's shard, if any do.
func (l *Layout) Columns() []string {
	if l.rule == nil {
		return nil
	}
	return l.rule.columns()
}

// Confines reports whether rows that have the same bytes in some columns are
// always in one shard, so that a unique key over those still binds the whole table.
func (l *Layout) Confines(among func(column string) bool) bool {
	if l.rule == nil || len(l.shards) == 1 || l.gene.Column != "" && l.gene.From == 0 && among(l.gene.Column) {
		return true
	}
	return !slices.ContainsFunc(l.rule.inputs, func(in input) bool { return !among(in.column) })
}

// Fingerprint is equal for layouts that put every row in the same place, however
// their names and placement were written. Targets store it, so what goes into
// it must never change.
func (l *Layout) Fingerprint() string {
	h := sha256.New()
	if l.rule != nil {
		_, _ = fmt.Fprintln(h, l.splitting)
	}
	for _, shard := range l.shards {
		_, _ = fmt.Fprintf(h, "%d %x\n", shard.Database, shard.Table)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
