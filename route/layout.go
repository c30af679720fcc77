// Package route decides which shard table holds a row. It does no I/O.
//
// A layout is two independent choices: a rule, which turns a key into a shard
// number, and a placement, which gives each number a database and a table name.
package route

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"syncer/internal/fault"
	"syncer/internal/suggest"
)

// The routes that a Spec can name.
const (
	Mod       = "mod"
	Hash      = "hash"
	Broadcast = "broadcast"
)

// MaxShards is the most tables that one layout may have.
const MaxShards = 1 << 16

// Spec is a layout as the user wrote it.
type Spec struct {
	Table     string
	Databases int    // how many the store has; at least one
	Route     string // empty for a table that is whole in the store's only database
	Key       string
	Hash      string
	Shards    int    // zero means one in each database
	Name      string // a template; empty means "{table}", or "{table}_{shard}" where that would collide
	Placement Placement
}

// Shard is one physical table.
type Shard struct {
	Database int // index among the store's databases
	Table    string
}

// Layout says where the rows of one table live in a store. It is immutable.
type Layout struct {
	table  string
	route  string
	key    string
	rule   *rule // nil when rows are not split
	shards []Shard
}

// New validates a spec. The Where of each problem is the pipeline file's name
// for the setting at fault.
func New(s Spec) (*Layout, []fault.Problem) {
	l := &Layout{table: s.Table, route: s.Route, key: s.Key}
	var problems findings
	switch s.Route {
	case Mod:
		l.rule = &modRule
	case Hash:
		l.rule = hashRule(s.Hash, &problems)
	case Broadcast, "":
	default:
		problems.add("route", fmt.Sprintf("unknown route %q", s.Route), suggest.Fix(s.Route, []string{Mod, Hash, Broadcast}))
		return nil, problems
	}
	s.checkSettings(&problems)
	if l.shards = s.place(&problems); len(problems) > 0 {
		return nil, problems
	}
	return l, nil
}

// checkSettings finds settings that the route needs and lacks, or has and ignores.
func (s Spec) checkSettings(problems *findings) {
	if s.Route == "" {
		if s.Databases > 1 || s.Key != "" || s.Hash != "" || s.Shards > 1 {
			problems.add("route", "no route is given", "add route: mod, hash or broadcast")
		}
		return
	}
	refuse := func(given bool, setting string) {
		if given {
			problems.add(setting, fmt.Sprintf("route %s takes no %s", s.Route, setting), "remove it, or choose another route")
		}
	}
	refuse(s.Route != Hash && s.Hash != "", "hash")
	if s.Route == Broadcast {
		refuse(s.Key != "", "key")
		refuse(s.Shards != 0, "shards")
		refuse(s.Placement.Rule != "" || s.Placement.Map != nil, "placement")
	} else if s.Key == "" {
		problems.add("key", "no shard key is given", "add key: with the column that the application routes by")
	}
}

type findings []fault.Problem

func (f *findings) add(setting, what, fix string) {
	*f = append(*f, fault.Problem{Where: setting, What: what, Fix: fix})
}

// Shards lists the physical tables by shard number; a broadcast table has one
// in each database. The caller must not modify the result.
func (l *Layout) Shards() []Shard { return l.shards }

// Broadcast reports whether every shard holds every row.
func (l *Layout) Broadcast() bool { return l.route == Broadcast }

// Columns lists the columns that decide a row's shard, if any do.
func (l *Layout) Columns() []string {
	if l.rule == nil {
		return nil
	}
	return []string{l.key}
}

// Fingerprint is equal for layouts that put every row in the same place, however
// their names and placement were written. Targets store it, so what goes into
// it must never change.
func (l *Layout) Fingerprint() string {
	h := sha256.New()
	if l.rule != nil {
		_, _ = fmt.Fprintf(h, "%s of %x\n", l.rule.name, strings.ToLower(l.key))
	}
	for _, shard := range l.shards {
		_, _ = fmt.Fprintf(h, "%d %x\n", shard.Database, shard.Table)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
