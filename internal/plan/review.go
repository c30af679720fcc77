package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"syncer/change"
	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/sqltoken"
	"syncer/schema"
)

// review adds a table's warnings. It does no I/O.
type review struct {
	*Table
	limits  Limits
	tally   *tally
	def     *schema.Table // in the target
	cutover config.CutoverPolicy
}

func (r review) warn(kind, what, fix string) {
	r.Warnings = append(r.Warnings, Warning{kind, what, fix})
}

func (r review) splits() bool { return len(r.Shards) > 1 && !r.broadcast }

func (r review) all() {
	if err := r.tally.firstFault; err != nil {
		problem := fault.Problem{What: err.Error(), Fix: "correct the row, or the table's transform"}
		errors.As(err, &problem)
		r.warn("unroutable", fmt.Sprintf("%s rows would stop the pipeline, such as %s: %s", humanize.Comma(r.Unroutable), problem.Where, problem.What), problem.Fix)
	}
	if r.splits() {
		r.balance()
		r.uniqueKeys()
	}
	for _, c := range r.def.Columns {
		if c.AutoIncrement {
			r.autoIncrement(c)
		}
	}
}

func (r review) balance() {
	if !r.NeedsSharding {
		r.warn("small", fmt.Sprintf("the table is too small to need sharding: one server serves up to about %s rows, %s or %s writes a second",
			humanize.Comma(r.limits.TableRows), size(r.limits.TableGigabytes*1e9), humanize.Comma(r.limits.TableWrites)),
			"keep it whole, unless it will grow that far or must stay beside a table that is sharded")
	}
	overfull := slices.DeleteFunc(slices.Clone(r.Shards), func(s Shard) bool { return !s.Overfull })
	if len(overfull) > 0 {
		slices.SortStableFunc(overfull, func(a, b Shard) int { return cmp.Compare(b.Rows, a.Rows) })
		var names []string
		for _, s := range overfull[:min(len(overfull), 5)] {
			names = append(names, fmt.Sprintf("shard %d (%s rows, %s)", s.Shard, humanize.Comma(s.Rows), size(s.Bytes)))
		}
		r.warn("skew", fmt.Sprintf("%d of %d shards would hold over %g× the mean: %s", len(overfull), len(r.Shards), r.limits.Skew, strings.Join(names, ", ")),
			"choose a key with more distinct values, a hash if the keys follow a pattern, or route: slots with fewer slots for the fullest shards")
	}
	if r.HotShare > r.limits.HotShare {
		r.warn("hot_keys", fmt.Sprintf("the %d commonest keys hold %s of the rows, and no route splits a key", len(r.HotKeys), percent(r.HotShare)),
			"choose another key, or add a second column with route: expr")
	}
}

func (r review) isDeclared(name string) bool { return r.cutover.KeepsUnique(r.Table.Table, name) }

func (r review) declaration(name string) string {
	return fmt.Sprintf("say so with cutover: {globally_unique: {%s: [%s]}}", r.Table.Table, name)
}

func (r review) uniqueKeys() {
	for _, x := range r.def.Indexes {
		// Routes read bytes, so spellings that a collation takes for one value may part.
		exact := func(column string) bool {
			c := r.def.Column(column)
			return x.Covers(column) && (c.Type.Kind() != change.Text || strings.HasSuffix(c.Collation, "_bin"))
		}
		name := fmt.Sprintf("unique key %s (%s)", x.Name, strings.Join(x.Parts, ", "))
		fix := "have the application keep its values apart across shards"
		if key := r.def.Key(); key != nil && x.Name != key.Name {
			fix += ", and " + r.declaration(x.Name)
		}
		switch {
		case !x.Unique || r.isDeclared(x.Name):
		case !r.tally.layout.Confines(x.Covers):
			r.warn("unique_key", name+" lacks the shard key, so it will bind only within each shard", fix)
		case !r.tally.layout.Confines(exact):
			r.warn("unique_key", name+` compares by a collation, but "abc" and "ABC" can go to different shards`, "have the application store one spelling of each value")
		}
	}
}

func (r review) autoIncrement(c schema.Column) {
	const kind = "auto_increment"
	name := "AUTO_INCREMENT column " + c.Name
	if r.splits() && !r.isDeclared(c.Name) {
		what := name + " would hand out the same numbers in every shard"
		if sqltoken.HasName(r.Key, c.Name) {
			what += ", and as the shard key it must be known before the insert"
		}
		r.warn(kind, what, fmt.Sprintf("have the application make the ids, from at least %d, and %s", max(1, r.tally.size.NextID), r.declaration(c.Name)))
	}
	if r.tally.sources > 1 && !r.isDeclared(c.Name) {
		r.warn(kind, fmt.Sprintf("%s has a counter in each of the %d source tables, and two rows with one key stop the pipeline", name, r.tally.sources),
			"see that the sources' numbers never meet, and "+r.declaration(c.Name))
	}
	bits := c.Type.Bits()
	if c.Type.Kind() == change.Int {
		bits--
	}
	if used := float64(r.tally.size.NextID) / math.Exp2(float64(bits)); bits > 0 && used > 0.5 {
		r.warn(kind, fmt.Sprintf("%s has used %s of its type, %s", name, percent(used), c.Type), "widen it to BIGINT before the copy")
	}
}
