package sink

import (
	"bytes"
	"testing"

	"syncer/change"
)

func TestWritesAreJudgedByWhatTheyReplace(t *testing.T) {
	row := func(value string) change.Row { return change.NewRow([]byte(value)) }
	key, a, b, c, stray := row("k"), row("a"), row("b"), row("c"), row("stray")
	type step func(*Group)
	merge := func(origin int, before, after change.Row) step {
		return func(g *Group) { g.Merge(origin, key, before, after) }
	}
	repair := func(origin int, row change.Row) step { return func(g *Group) { g.Force(origin, Doubt{Key: key}, row) } }
	put := func(g *Group) { g.Put(key, b) }
	for name, test := range map[string]struct {
		steps       []step
		found, left change.Row
		doubt, kept bool
	}{
		"insert":                   {steps: []step{merge(0, nil, a)}, left: a},
		"insert over an equal row": {steps: []step{merge(0, nil, a)}, found: a, left: a, doubt: true},
		"updates of our row":       {steps: []step{merge(0, a, b), merge(0, b, c)}, found: a, left: c},
		"update of another's row":  {steps: []step{merge(0, a, b)}, found: c, left: c, doubt: true},
		"delete of our row":        {steps: []step{merge(0, a, nil)}, found: a, doubt: true},

		"move":                      {steps: []step{merge(0, a, nil), merge(1, nil, b), merge(1, b, c)}, found: a, left: c, doubt: true},
		"move, insert first":        {steps: []step{merge(1, nil, b), merge(0, a, nil)}, found: a, left: b, doubt: true},
		"move and delete":           {steps: []step{merge(1, nil, b), merge(0, a, nil), merge(1, b, nil)}, found: a, doubt: true},
		"move of another's row":     {steps: []step{merge(1, nil, b), merge(0, a, nil)}, found: stray, left: stray, doubt: true},
		"two shards that hold rows": {steps: []step{merge(0, a, b), merge(1, nil, c)}, found: a, left: b, doubt: true},

		"repair":                     {steps: []step{merge(1, nil, b), repair(0, a)}, found: stray, left: a, kept: true},
		"repair that removes":        {steps: []step{repair(NoOrigin, nil)}, found: stray, kept: true},
		"repair of a row now right":  {steps: []step{repair(0, a)}, found: a, left: a},
		"repair after a move":        {steps: []step{merge(1, nil, b), merge(0, a, nil), repair(1, b)}, found: a, left: b},
		"repair after a delete":      {steps: []step{merge(0, a, nil), repair(1, b)}, found: a, left: b},
		"update after a repair":      {steps: []step{repair(0, a), merge(0, a, b)}, found: a, left: b},
		"the same over a stray row":  {steps: []step{repair(0, a), merge(0, a, b)}, found: stray, left: b, kept: true},
		"delete after a repair":      {steps: []step{repair(0, a), merge(0, a, nil)}, found: a, doubt: true},
		"repair after a blind write": {steps: []step{put, repair(0, b)}, found: a, left: b},
		"the same in a recopy":       {steps: []step{put, func(g *Group) { g.Force(0, Doubt{Key: key, Swept: true}, b) }}, found: a, left: b, kept: true},
		"the same for a damaged row": {steps: []step{put, func(g *Group) { g.Force(0, Doubt{Key: key, Damage: true}, b) }}, found: a, left: b, kept: true},
	} {
		g := new(Batch).Group(Destination{})
		for _, step := range test.steps {
			step(g)
		}
		for range 2 { // A lane may try a batch again.
			w, left := g.Sorted()[0], test.found
			write, doubt := w.Judge(test.found)
			if write {
				left = w.Row
			}
			if kept := write && w.Unaccounted(test.found); !bytes.Equal(left, test.left) || doubt != test.doubt || kept != test.kept {
				t.Errorf("%s: leaves %q, doubt %t, kept %t", name, left, doubt, kept)
			}
		}
	}
}
