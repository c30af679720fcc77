package plan

import (
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/sample"
	"syncer/route"
	"syncer/schema"
	"syncer/transform"
)

// groups is how many smaller samples the runs are dealt into. How far those
// disagree gives the margin, which so allows for neighbouring rows being alike.
const groups = 16

// tally adds up sampled rows, each by its weight. It does no I/O.
type tally struct {
	layout *route.Layout
	places []place
	later  []*route.Layout

	method           sample.Method
	sources          int
	size             sample.Size // the sum over the sources, but the highest NextID
	rowsRead, runs   int
	all, filtered    float64
	unroutable       float64
	firstFault       error
	rows             [][groups]float64 // by shard
	bytes            []float64
	keys             map[string]*keyCount
	toTable, toOther float64 // rows that change table, and server
	movedLater       []float64
}

type keyCount struct {
	key            string
	shard          int
	rows           float64
	runs, lastSeen int
}

func newTally(layout *route.Layout, places []place) *tally {
	n := len(places)
	t := &tally{layout: layout, places: places, method: sample.Whole, rows: make([][groups]float64, n), bytes: make([]float64, n), keys: map[string]*keyCount{}}
	for _, shards := range slices.Compact([]int{n + 1, 2 * n}) {
		if resized := layout.Resized(shards); resized != nil {
			t.later, t.movedLater = append(t.later, resized), append(t.movedLater, 0)
		}
	}
	return t
}

// feed takes the rows of one source table to the tally.
type feed struct {
	*tally
	home    place
	plans   []*transform.Plan
	shape   *change.Table   // after the plans
	routers []*route.Router // of the layout, and then of the later ones
}

// from returns the target's definition, and the function that counts a source's runs.
func (t *tally) from(home place, def *schema.Table, name string, transforms []*transform.Transform) (*schema.Table, func(sample.Run), error) {
	f := &feed{tally: t, home: home, shape: def.Shape(name)}
	for _, step := range transforms {
		if step == nil {
			continue
		}
		plan, err := step.Bind(f.shape)
		if err == nil {
			def, err = step.Define(def)
		}
		if err != nil {
			return nil, nil, err
		}
		f.plans, f.shape = append(f.plans, plan), plan.Table
	}
	for _, layout := range append([]*route.Layout{t.layout}, t.later...) {
		router, err := layout.Bind(f.shape)
		if err != nil {
			return nil, nil, err
		}
		f.routers = append(f.routers, router)
	}
	return def, f.addRun, nil
}

func (f *feed) addRun(run sample.Run) {
	f.runs++
	for _, row := range run.Rows {
		f.rowsRead++
		f.all += run.Weight
		if err := f.add(row, run.Weight); err != nil {
			if f.unroutable += run.Weight; f.firstFault == nil {
				f.firstFault = err
			}
		}
	}
}

func (f *feed) add(row change.Row, weight float64) error {
	for _, plan := range f.plans {
		out, keep, err := plan.Apply(nil, row)
		if err != nil {
			return err
		}
		if row = out; !keep {
			f.filtered += weight
			return nil
		}
	}
	shard, err := f.routers[0].Shard(row)
	if err != nil {
		return err
	}
	f.rows[shard][f.runs%groups] += weight
	values := row.Values(nil)
	for _, v := range values {
		f.bytes[shard] += weight * float64(len(v))
	}
	to := f.places[shard]
	if to.server != f.home.server {
		f.toOther += weight
	}
	if to.entry = f.home.entry; to != f.home {
		f.toTable += weight
	}
	for i, router := range f.routers[1:] {
		if later, _ := router.Shard(row); later != shard { // It takes the keys that the layout does.
			f.movedLater[i] += weight
		}
	}
	f.countKey(values, shard, weight)
	return nil
}

func (f *feed) countKey(values []change.Value, shard int, weight float64) {
	var parts []string
	for _, name := range f.layout.Columns() {
		i := f.shape.Index(name)
		parts = append(parts, values[i].Describe(f.shape.Columns[i].Kind))
	}
	if parts == nil {
		return
	}
	key := strings.Join(parts, ", ")
	count := f.keys[key]
	if count == nil {
		count = &keyCount{key: key, shard: shard}
		f.keys[key] = count
	}
	if count.rows += weight; count.lastSeen != f.runs {
		count.runs, count.lastSeen = count.runs+1, f.runs
	}
}

func (t *tally) finishSource(method sample.Method, size sample.Size) {
	if t.method != sample.Head && method != sample.Whole {
		t.method = method
	}
	t.sources++
	t.size.DiskBytes += size.DiskBytes
	t.size.NextID = max(t.size.NextID, size.NextID)
	if writes := size.WritesPerSecond; writes != nil {
		if t.size.WritesPerSecond == nil {
			t.size.WritesPerSecond = new(float64)
		}
		*t.size.WritesPerSecond += *writes
	}
}
