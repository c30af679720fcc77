package transform

import (
	"fmt"

	"syncer/change"
	"syncer/schema"
)

// Define derives the target's definition from the source's. An index that needs
// a column left out goes whole, so no unique key ever becomes stricter. A nil
// transform returns its argument.
func (t *Transform) Define(source *schema.Table) (*schema.Table, error) {
	if t == nil {
		return source, nil
	}
	plan, err := t.Bind(source.Shape(source.Name))
	if err != nil {
		return nil, err
	}
	var columns []schema.Projection
	for i, from := range plan.kept {
		columns = append(columns, schema.Projection{Name: plan.Table.Columns[i].Name, From: source.Columns[from].Name})
	}
	for _, c := range t.computed {
		columns = append(columns, schema.Projection{Name: c.name, Type: c.sqlType.definition()})
	}
	target, err := source.Project(columns)
	if err != nil {
		return nil, fmt.Errorf("define the target of table %s: %w", source.Name, err)
	}
	return target, nil
}

// Derives reports whether the transform does more than leave columns out.
func (t *Transform) Derives() bool {
	return t != nil && (t.filter != nil || len(t.computed) > 0 || len(t.spec.Rename) > 0)
}

// definition names a collation that every supported server has, so that the
// column is the same in each shard whatever the defaults there.
func (t *sqlType) definition() string {
	sql := t.text
	if t.kind == change.Text {
		sql += " CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci"
	}
	if t.notNull {
		sql += " NOT NULL"
	}
	return sql
}
