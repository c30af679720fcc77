package config

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"syncer/transform"
)

// readTable reads a table's name, or a map that adds a transform.
func readTable(n node) Table {
	if !n.is(yaml.MappingNode) {
		return Table{Name: n.text()}
	}
	f := n.fields("name", "columns", "drop", "rename", "compute", "filter", "indexes")
	table := Table{Name: f.need("name", "add the table's name").text(), Indexes: readIndexes(f.get("indexes"))}

	// places maps the Where of a transform's problem to its setting. It lacks the
	// settings that could not be read, whose fault is reported already.
	places := map[string]node{"drop": f.get("drop")}
	read := func(where string, n node) string {
		text := n.text()
		if text != "" {
			places[where] = n
		}
		return text
	}
	spec := transform.Spec{Filter: read("filter", f.get("filter"))}
	for i, item := range f.get("columns").filled().list() {
		spec.Columns = append(spec.Columns, read(fmt.Sprintf("columns.%d", i), item))
	}
	for i, item := range f.get("drop").list() {
		spec.Drop = append(spec.Drop, read(fmt.Sprintf("drop.%d", i), item))
	}
	for _, e := range f.get("rename").entries() {
		spec.Rename = append(spec.Rename, transform.Rename{From: e.key, To: read("rename."+e.key, e.node)})
	}
	for i, item := range f.get("compute").list() {
		c := item.fields("name", "type", "expr")
		part := func(key string) string {
			return read(fmt.Sprintf("compute.%d.%s", i, key), c.need(key, `write {name: cents, type: BIGINT, expr: "amount * 100"}`))
		}
		spec.Compute = append(spec.Compute, transform.Compute{Name: part("name"), Type: part("type"), Expr: part("expr")})
	}

	t, problems := transform.New(spec)
	for _, p := range problems {
		if at, ok := places[p.Where]; ok {
			at.problem(p.What, p.Fix)
		}
	}
	table.Transform = t
	return table
}
