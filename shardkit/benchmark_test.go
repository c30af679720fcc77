package shardkit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/reads"
	"syncer/route"
	"syncer/shardkit/scatter"
)

// benchKit returns the options of a file that moves tables between two sharded stores. Its kit connects to nothing.
func benchKit(b *testing.B, tables, shards int) Options {
	var names, layouts []string
	for i := range tables {
		names = append(names, fmt.Sprint("t", i))
		layouts = append(layouts, fmt.Sprintf("t%d: {key: user_id, route: slots, slots: 4096, shards: %d, gene: id}", i, shards))
	}
	store := func(host string) string {
		return fmt.Sprintf(`{mysql: ["u@tcp(%s.invalid)/a", "u@tcp(%[1]s.invalid)/b"], layout: {%s}}`, host, strings.Join(layouts, ","))
	}
	return Options{Pipeline: "p", File: writeFile(b, fmt.Sprintf("{stores: {old: %s, new: %s}, pipelines: {p: {from: old, to: new, tables: [%s]}}}",
		store("old"), store("new"), strings.Join(names, ",")))}
}

func BenchmarkOpen(b *testing.B) {
	for _, size := range [][2]int{{1, 4}, {1, 1024}, {10, 1024}, {100, 1024}} {
		b.Run(fmt.Sprintf("tables=%d/shards=%d", size[0], size[1]), func(b *testing.B) {
			options := benchKit(b, size[0], size[1])
			for b.Loop() {
				k, err := newKit(options)
				if err != nil {
					b.Fatal(err)
				}
				k.Close()
			}
		})
	}
}

// BenchmarkCalls times what the library adds to a call's own queries.
func BenchmarkCalls(b *testing.B) {
	const statement = "SELECT id, status, amount FROM {t0} JOIN {t1} USING (id) WHERE user_id = ? AND note <> '' ORDER BY id DESC LIMIT 20"
	rows := make([]int, 21)
	query := func(_ context.Context, r *Reader) ([]int, error) {
		_, err := r.prepare(statement)
		return rows, err
	}
	for _, shards := range []int{4, 1024} {
		k, err := newKit(benchKit(b, 2, shards))
		if err != nil {
			b.Fatal(err)
		}
		defer k.Close()
		k.update(func(v *view) {
			v.hear(reads.Routing{Led: true, Percent: 50}, cutover.From, time.Now().Add(time.Hour))
		})
		ctx, t, limits := b.Context(), k.tables["t0"], scatter.Limits{Deadline: time.Minute}
		for _, c := range []struct {
			name string
			call func(n int64) error
		}{
			{"Key", func(n int64) error { return t.Key(route.Int(n)).err }},
			{"ID", func(n int64) error { return t.ID(n).err }},
			{"Read", func(n int64) error {
				_, err := Read(ctx, t.Key(route.Int(n)), query)
				return err
			}},
			{"Page", func(int64) error {
				_, err := scatter.Paged(scatter.Window{Limit: 20}, cmp.Compare[int], func(int) scatter.Result[int] { return Scatter(ctx, t, limits, query) })
				return err
			}},
		} {
			b.Run(fmt.Sprintf("%s/shards=%d", c.name, shards), func(b *testing.B) {
				for n := int64(0); b.Loop(); n++ {
					if err := c.call(n); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
