package starter

import (
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/preflight"
	"syncer/internal/sample"
	"syncer/route"
	"syncer/schema"
)

// smallTable is the most rows of a table without an owner that is left whole.
const smallTable = 1_000_000

// owners are the usual names of the column by which an application finds rows, the likeliest first.
var owners = []string{"tenant_id", "user_id", "buyer_id", "customer_id", "account_id", "member_id", "uid"}

// entry is what the file says of one table.
type entry struct {
	Name    string // as a YAML key
	Listed  string // as a YAML value
	Layout  string
	Remarks []string
	LeftOut bool
}

func (r Request) choose(t sample.Table) entry {
	e := entry{Name: quoteKey(t.Def.Name), Listed: quote(t.Def.Name), Layout: "{}"}
	for _, p := range preflight.Unfollowable(t.Database, t.Def) {
		e.leaveOut(p.What, p.Fix)
	}
	if e.LeftOut {
		return e
	}
	facts := fmt.Sprintf("About %d rows, %d MB.", t.Size.Rows, t.Size.DiskBytes/1e6)
	switch key, why := shardKey(t); {
	case key != nil:
		how := "route: mod"
		if kind := key.Type.Kind(); kind != change.Int && kind != change.Uint {
			how = "route: hash, hash: xxhash"
		}
		e.Layout = fmt.Sprintf(`{key: %s, %s, shards: %d, name: "{table}_{shard:04}"}`, quote(key.Name), how, r.Shards)
		e.Remarks = append(e.Remarks, fmt.Sprintf("%s The key is a guess: %s %s.", facts, key.Name, why))
	case len(r.To) > 1:
		e.Layout, e.Remarks = "{route: broadcast}", append(e.Remarks, facts+" A full copy in every database.")
	default:
		e.Remarks = append(e.Remarks, facts+" It stays whole.")
	}
	if file, err := r.parse([]entry{e}); err != nil || file.Pipelines[0].Tables[0].Name != t.Def.Name {
		e.Remarks = nil
		e.leaveOut("its name cannot stand in a layout, or leaves no room for a shard's number", "rename the table, or write its entry yourself")
	}
	return e
}

func (e *entry) leaveOut(what, fix string) {
	e.LeftOut, e.Remarks = true, append(e.Remarks, "Left out: "+what+".", "Fix: "+fix+".")
}

// shardKey returns nil for a table that is best left whole. The table must have a key.
func shardKey(t sample.Table) (key *schema.Column, why string) {
	for _, name := range owners {
		if c := t.Def.Column(name); c != nil && routable(t.Def, c) {
			return c, "seems to name the row's owner"
		}
	}
	if c := t.Def.Column(t.Def.Key().Columns[0]); t.Size.Rows > smallTable && routable(t.Def, c) {
		return c, "leads the primary key"
	}
	return nil, ""
}

func routable(def *schema.Table, c *schema.Column) bool {
	layout, problems := route.New(route.Spec{Table: "t", Databases: 1, Route: route.Hash, Hash: "crc32", Key: c.Name})
	if problems != nil || !c.NotNull {
		return false
	}
	_, err := layout.Bind(def.Shape(def.Name))
	return err == nil
}

// quote spells a name so that neither YAML nor the expansion of variables alters it.
func quote(name string) string { return quoteKey(strings.ReplaceAll(name, "${", "$${")) }

// quoteKey is quote for a key, in which no variable is expanded.
func quoteKey(name string) string {
	plain := strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
	if plain && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(name)) {
		return name
	}
	return fmt.Sprintf("%q", name)
}
