package preflight

import "fmt"

// redefined finds where the file no longer agrees with the rows that a copy has
// put in a shard's database.
func redefined(f flow, s shard) []flaw {
	p := f.pipeline
	n := s.server.begun[copyOf{p.Name, s.database, f.table.Name}]
	switch {
	case p.From.MySQL == nil || s.server.tables[s.server.key(place{s.database, n.sample})] == nil:
		return nil
	case n.layout != p.LayoutPrint(f.table):
		return []flaw{{"its layout or databases differ from those that its rows in the target were placed by, so the pipeline will stop",
			"put the earlier layout back, or drop its shard tables in the target to have them copied by the new one"}}
	case n.transform != f.table.Transform.Fingerprint():
		return []flaw{{"its columns or filter differ from those that its rows in the target were made with, so the pipeline will stop",
			fmt.Sprintf("put the earlier ones back, or once it runs, rewrite the rows with `syncer recopy %s %s`", p.Name, f.table.Name)}}
	}
	return nil
}
