package notes

import (
	"fmt"

	"syncer/internal/fault"
	"syncer/route"
	"syncer/sink"
)

// Memory is what one lane holds of one table.
type Memory struct {
	Note   *Table          // nil if the lane has not begun it
	Tables map[string]bool // that exist in the lane's database
}

// Verdict says how a table goes on.
type Verdict struct {
	Note    *Table // the one that is furthest behind; nil if no lane has any
	Resume  bool   // else its copy begins anew
	Ordered bool   // an operator asked for that
}

// Order is what the pipeline file and the operator now ask of a table.
type Order struct {
	Pipeline, Table   string
	Layout, Transform string // fingerprints
	Shards            []route.Shard
	Recopy            string // a token, or empty
}

// Judge decides from the lanes' memories how the table goes on. It forgets a note
// of another layout whose shard tables have been dropped.
func (o Order) Judge(memories []Memory) (Verdict, error) {
	v := Verdict{Resume: true}
	for i := range memories {
		m := &memories[i]
		if m.Note != nil && (m.Note.Layout != o.Layout || m.Note.Lane != i) {
			if m.Tables[m.Note.Sample] {
				return v, fault.Problem{Where: "table " + o.Table,
					What: "its layout or databases differ from those that its rows in the target were placed by",
					Fix:  "put the earlier layout back; or drop its shard tables in the target and `syncer resume " + o.Pipeline + "` to copy them by the new one"}
			}
			m.Note = nil
		}
		if m.Note == nil {
			v.Resume = false
			continue
		}
		v.Ordered = v.Ordered || o.Recopy != "" && o.Recopy != m.Note.Recopy
		v.Resume = v.Resume && !m.Note.Stale && (v.Note == nil || v.Note.Begun == m.Note.Begun)
		if v.Note == nil || m.Note.Revision < v.Note.Revision {
			v.Note = m.Note
		}
	}
	for _, shard := range o.Shards {
		v.Resume = v.Resume && memories[shard.Database].Tables[shard.Table]
	}
	v.Resume = v.Resume && !v.Ordered
	if v.Resume && v.Note.Transform != o.Transform {
		return v, fault.Problem{Where: "table " + o.Table,
			What: "its columns or filter differ from those that its rows in the target were made with",
			Fix:  fmt.Sprintf("put the earlier ones back, or rewrite the rows with `syncer recopy %s %s`", o.Pipeline, o.Table)}
	}
	return v, nil
}

// Slowest returns a cursor as the lane that is furthest behind has it, and whether all agree.
func Slowest(lanes []sink.State, name string) (slowest *Cursor, same bool, err error) {
	same = true
	for _, lane := range lanes {
		mine, err := Decode[Cursor](lane.Notes, name)
		if err != nil {
			return nil, false, err
		}
		if mine == nil {
			mine = new(Cursor)
		}
		same = same && (slowest == nil || mine.Step == slowest.Step)
		if slowest == nil || mine.Step < slowest.Step {
			slowest = mine
		}
	}
	slowest.Name = name
	return slowest, same, nil
}
