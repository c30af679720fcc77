package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/internal/suggest"
)

// The routes that a Spec can name.
const (
	Mod       = "mod"
	Hash      = "hash"
	Slots     = "slots"
	Range     = "range"
	Interval  = "interval"
	Ring      = "ring"
	Vitess    = "vitess"
	Expr      = "expr"
	Broadcast = "broadcast"
)

// Spec is a layout as the user wrote it.
type Spec struct {
	Table     string
	Databases int    // how many the store has; at least one
	Route     string // empty for a table that is whole in the store's only database
	Key       string
	Gene      Gene
	Hash      string
	Shards    int    // zero means as many as the other settings imply, or else one in each database
	Name      string // a template; empty means "{table}", or "{table}_{shard}" where that would collide
	Placement Placement

	Slots   int
	SlotMap []Run // nil deals the slots out in even runs

	Boundaries      []string
	From, To, Every string         // of an interval, or of a range of even steps
	TimeZone        *time.Location // nil means UTC

	Points  int // of a ring, for each unit of weight
	Weights []int
	Seed    int

	Vindex string
	Ranges []string // of keyspace ids

	ShardExpr, DatabaseExpr, TableExpr string
}

func (s Spec) count() int { return cmp.Or(s.Shards, s.Databases) }

// imply records the number of shards that a setting makes. It returns false after adding a problem.
func (s *Spec) imply(shards int, setting string, problems *findings) bool {
	if s.Shards != 0 && s.Shards != shards {
		problems.add("shards", fmt.Sprintf("%s make %d shards, not %d", setting, shards, s.Shards), "remove shards, or correct one of the two")
		return false
	}
	s.Shards = shards
	return true
}

// way is a route, and the settings that it takes.
type way struct {
	name  string
	takes string
	// build may fill in defaults of the spec. It returns nil after adding a problem.
	build func(*Spec, *findings) *rule
	sized bool // no setting but shards decides their number
}

const splitSettings = "gene shards placement "

var ways = []way{
	{Mod, splitSettings + "key", modRule, true},
	{Hash, splitSettings + "key hash", hashRule, true},
	{Slots, splitSettings + "key hash slots map", slotsRule, false},
	{Range, splitSettings + "key boundaries from to every time_zone", rangeRule, false},
	{Interval, splitSettings + "key from to every time_zone", intervalRule, false},
	{Ring, splitSettings + "key points weights seed", ringRule, false},
	{Vitess, splitSettings + "key vindex ranges", vitessRule, false},
	{Expr, splitSettings + "shard database table time_zone", exprRule, false},
	{name: Broadcast},
}

func routeNames() []string {
	names := make([]string, len(ways))
	for i, w := range ways {
		names[i] = w.name
	}
	return names
}

func findRoute(name string, problems *findings) (w way, known bool) {
	if i := slices.Index(routeNames(), name); i >= 0 {
		return ways[i], true
	}
	if name != "" {
		problems.add("route", fmt.Sprintf("unknown route %q", name), suggest.Fix(name, routeNames()))
	}
	return way{}, name == ""
}

// checkSettings finds settings that the route needs and lacks, or has and ignores.
func (s Spec) checkSettings(w way, problems *findings) {
	takes := strings.Fields(w.takes)
	var surplus []string
	for setting, given := range map[string]bool{
		"key": s.Key != "", "gene": s.Gene != Gene{}, "hash": s.Hash != "",
		"shards": s.Shards > 1 || s.Shards == 1 && s.Route != "", "placement": s.Placement.given() && s.Route != "",
		"slots": s.Slots != 0, "map": s.SlotMap != nil, "boundaries": s.Boundaries != nil,
		"from": s.From != "", "to": s.To != "", "every": s.Every != "", "time_zone": s.TimeZone != nil,
		"points": s.Points != 0, "weights": s.Weights != nil, "seed": s.Seed != 0, "vindex": s.Vindex != "", "ranges": s.Ranges != nil,
		"shard": s.ShardExpr != "", "database": s.DatabaseExpr != "", "table": s.TableExpr != "",
	} {
		if given && !slices.Contains(takes, setting) {
			surplus = append(surplus, setting)
		}
	}
	if s.Route == "" {
		if s.Databases > 1 || surplus != nil {
			problems.add("route", "no route is given", "add route: with one of "+strings.Join(routeNames(), ", "))
		}
		return
	}
	slices.Sort(surplus)
	for _, setting := range surplus {
		fix := "remove it, or choose another route"
		if suggest.Nearest(setting, takes) != "" {
			fix = suggest.Fix(setting, takes)
		}
		problems.add(setting, fmt.Sprintf("route %s takes no %s", s.Route, setting), fix)
	}
	if s.Key == "" && slices.Contains(takes, "key") {
		problems.add("key", "no shard key is given", "add key: with the column that the application routes by")
	}
}
