package mysqlrow

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqljson"
)

const (
	// maxQuestions and maxQuestionBytes bound one statement that asks for types.
	maxQuestions     = 8192
	maxQuestionBytes = 1 << 20
	// maxRestarts is how often a row may change under our questions.
	maxRestarts = 50
)

// question is a leaf whose type only the server knows.
type question struct {
	column int
	path   string
}

// untypedRow is a row whose JSON is still bare text.
type untypedRow struct {
	row       *change.Row // its place in the result; set to nil if the row is gone
	questions []question
	answers   []mysqljson.Type // for the first questions, all about this image of the row
	restarts  int
}

// typeJSON gives the JSON values of rows their full spelling. Rows with
// ambiguous leaves are read again together with those leaves' types, so the two
// always belong together: a row that changed meanwhile is replaced by its newer
// image, and one that was deleted is left out. Other rows cost no statement.
func typeJSON(ctx context.Context, conn Querier, src Source, rows []change.Row, forUpdate bool) ([]change.Row, error) {
	if !hasJSON(src.Shape) {
		return rows, nil
	}
	t := typist{src: src, forUpdate: forUpdate, store: newRowStore(src.Shape), paths: map[string]string{}}
	var waiting []*untypedRow
	for next := 0; next < len(rows) || len(waiting) > 0; {
		// Questions take more room than their rows, so only a batch's worth is held.
		for held := 0; next < len(rows) && len(waiting) < MaxKeys && held < 4*maxQuestions; next++ {
			u := &untypedRow{row: &rows[next]}
			if t.findQuestions(u); !t.finish(u) {
				waiting, held = append(waiting, u), held+len(u.questions)
			}
		}
		for len(waiting) > 0 {
			b := newBatch(waiting)
			if err := t.ask(ctx, conn, b); err != nil {
				return nil, err
			}
			waiting = append(waiting[len(b.rows):], slices.DeleteFunc(b.rows, t.finish)...)
		}
		clear(t.paths)
	}
	return slices.DeleteFunc(rows, func(r change.Row) bool { return r == nil }), nil
}

// batch is rows of which one statement asks the same questions.
type batch struct {
	rows      []*untypedRow
	questions []question
	position  map[question]int
	bytes     int
}

// newBatch takes rows from the front of waiting for as long as their documents
// are alike enough for most answers to be of use.
func newBatch(waiting []*untypedRow) *batch {
	b := &batch{position: map[question]int{}}
	useful := 0
	for _, u := range waiting {
		b.rows = append(b.rows, u)
		for _, q := range u.questions[len(u.answers):] {
			if _, asked := b.position[q]; !asked {
				if len(b.questions) == maxQuestions || b.bytes > maxQuestionBytes {
					return b
				}
				b.position[q] = len(b.questions)
				b.questions, b.bytes = append(b.questions, q), b.bytes+len(q.path)
			}
			useful++
		}
		if len(b.rows)*len(b.questions) > 4*useful+512 {
			break
		}
	}
	return b
}

type typist struct {
	src       Source
	forUpdate bool
	store     *rowStore
	paths     map[string]string // shares the paths that documents have in common
	values    []change.Value
	scratch   []byte
}

func (t *typist) findQuestions(u *untypedRow) {
	u.questions, u.answers = u.questions[:0], u.answers[:0]
	t.values = u.row.Values(t.values[:0])
	for i, v := range t.values {
		if t.src.Shape.Columns[i].Kind != change.JSON {
			continue
		}
		for path := range mysqljson.AmbiguousPaths(v) {
			shared, ok := t.paths[string(path)]
			if !ok {
				shared = string(path)
				t.paths[shared] = shared
			}
			u.questions = append(u.questions, question{i, shared})
		}
	}
}

// finish respells the row if all its questions are answered, and reports whether it is done with.
func (t *typist) finish(u *untypedRow) bool {
	if *u.row == nil || len(u.answers) < len(u.questions) {
		return *u.row == nil
	}
	t.values = u.row.Values(t.values[:0])
	answered, changed := 0, false
	for i, v := range t.values {
		if v == nil || t.src.Shape.Columns[i].Kind != change.JSON {
			continue
		}
		t.scratch = mysqljson.AppendText(t.scratch[:0], v, u.answers[answered:])
		if !bytes.Equal(t.scratch, v) {
			t.values[i], changed = bytes.Clone(t.scratch), true
		}
		for answered < len(u.questions) && u.questions[answered].column == i {
			answered++
		}
	}
	if changed {
		*u.row = change.NewRow(t.values...)
	}
	return true
}

func (t *typist) ask(ctx context.Context, conn Querier, b *batch) error {
	shape := t.src.Shape
	keys := make([]change.Row, len(b.rows))
	unseen := make(map[string][]*untypedRow, len(b.rows))
	for i, u := range b.rows {
		keys[i] = shape.AppendKey(nil, *u.row)
		unseen[string(keys[i])] = append(unseen[string(keys[i])], u)
	}
	var key change.Row
	var names [][]byte
	err := conn.Query(ctx, t.statement(b, keys), func(wire change.Row) error {
		list, rest := wire.Next()
		row := t.store.respell(rest)
		key = shape.AppendKey(key[:0], row)
		names = slices.AppendSeq(names[:0], bytes.SplitSeq(list, []byte(",")))
		if len(names) != len(b.questions) {
			return errors.New("the server left out types of JSON values; raise its max_allowed_packet")
		}
		for _, u := range unseen[string(key)] {
			t.record(u, row, b, names)
		}
		delete(unseen, string(key))
		return nil
	})
	if err != nil {
		return err
	}
	for _, gone := range unseen {
		for _, u := range gone {
			*u.row = nil
		}
	}
	for i, u := range b.rows {
		if u.restarts > maxRestarts {
			return fault.Transient(errors.New("the JSON of row " + shape.DescribeKey(keys[i]) + " changes faster than it can be read"))
		}
	}
	return nil
}

// statement selects the types, separated by commas, and then the whole row.
func (t *typist) statement(b *batch, keys []change.Row) []byte {
	sql := []byte("SELECT CONCAT_WS(','")
	for _, q := range b.questions {
		sql = appendName(append(sql, ",IFNULL(JSON_TYPE("...), t.src.Shape.Columns[q.column].Name)
		sql = append(appendQuoted(append(sql, "->"...), []byte(q.path)), "),'')"...)
	}
	sql = t.src.appendFrom(t.src.appendColumns(append(sql, ") AS ``,"...)))
	return t.src.appendWhereKeys(sql, keys, t.forUpdate)
}

// record notes the types that came with an image of the row.
func (t *typist) record(u *untypedRow, image change.Row, b *batch, names [][]byte) {
	if !bytes.Equal(image, *u.row) {
		*u.row = bytes.Clone(image)
		u.restarts++
		t.findQuestions(u)
	}
	for _, q := range u.questions[len(u.answers):] {
		i, asked := b.position[q]
		if !asked {
			return
		}
		u.answers = append(u.answers, mysqljson.TypeNamed(names[i]))
	}
}
