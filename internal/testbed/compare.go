package testbed

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Comparison claims that the shards hold the sources' rows and no others,
// byte for byte, each once and in its place. It is the judge of the product,
// and so shares no code with the product's readers or routes.
type Comparison struct {
	Sources []Table
	Shards  []Table
	// Place returns a source row's index in Shards. If it is nil, every shard
	// must hold every row: a broadcast table, or a single target.
	Place func(Row) int
	// Columns limits the comparison. If it is empty, all of the first source's are compared.
	Columns []string
	// Where is an SQL condition that limits the sources' rows.
	Where string
}

// Check returns nil if the claim holds, and otherwise an error that shows differing rows.
func (c Comparison) Check(ctx context.Context) error {
	expected, err := c.Expect(ctx)
	if err != nil {
		return err
	}
	return expected.Check(ctx)
}

// An Expectation is a Comparison whose sources have been read, so that the
// shards can be checked many times.
type Expectation struct {
	Rows int // in the sources

	comparison Comparison
	probes     []probe
	shards     []digest
}

// A digest stands for a multiset of rows, whatever their order.
type digest struct{ rows, sum uint64 }

func (d *digest) add(hash uint64) { d.rows, d.sum = d.rows+1, d.sum+hash }

var hashSeed = maphash.MakeSeed()

// hashing adapts each to a scan, giving it the row's hash too.
func hashing(each func(Row, uint64)) func(Row) {
	var buffer []byte
	return func(row Row) {
		buffer = row.appendTo(buffer[:0])
		each(row, maphash.Bytes(hashSeed, buffer))
	}
}

// Expect reads the sources.
func (c Comparison) Expect(ctx context.Context) (*Expectation, error) {
	probes, err := c.Sources[0].probes(ctx, c.Columns)
	if err != nil {
		return nil, err
	}
	e := &Expectation{comparison: c, probes: probes, shards: make([]digest, len(c.Shards))}
	e.Rows, err = e.scanSources(ctx, func(shard int, _ Row, hash uint64) { e.shards[shard].add(hash) })
	return e, err
}

// scanSources calls each once for every shard that should hold a row.
func (e *Expectation) scanSources(ctx context.Context, each func(shard int, row Row, hash uint64)) (rows int, err error) {
	c := e.comparison
	var homeless error
	place := hashing(func(row Row, hash uint64) {
		rows++
		if c.Place == nil {
			for shard := range c.Shards {
				each(shard, row, hash)
			}
		} else if shard := c.Place(row); shard >= 0 && shard < len(c.Shards) {
			each(shard, row, hash)
		} else {
			homeless = fmt.Errorf("there is no shard %d for the row %s", shard, row)
		}
	})
	for _, source := range c.Sources {
		if err := source.scan(ctx, e.probes, c.Where, place); err != nil {
			return 0, err
		}
	}
	return rows, homeless
}

// Check reads the shards, and returns what Comparison.Check does.
func (e *Expectation) Check(ctx context.Context) error {
	found := make([]digest, len(e.shards))
	var group errgroup.Group
	group.SetLimit(4)
	for i, table := range e.comparison.Shards {
		group.Go(func() error {
			return table.scan(ctx, e.probes, "", hashing(func(_ Row, hash uint64) { found[i].add(hash) }))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, want := range e.shards {
		if found[i] != want {
			return fmt.Errorf("%s differs: it has %d rows and should have %d\n%s",
				e.comparison.Shards[i], found[i].rows, want.rows, e.explain(ctx, i))
		}
	}
	return nil
}

// explain reads one shard and the sources again, to show some rows that differ.
func (e *Expectation) explain(ctx context.Context, shard int) string {
	const shown = 5
	table := e.comparison.Shards[shard]
	surplus := map[uint64]int{}
	if err := table.scan(ctx, e.probes, "", hashing(func(_ Row, hash uint64) { surplus[hash]++ })); err != nil {
		return err.Error()
	}
	var missing, extra []string
	_, err := e.scanSources(ctx, func(place int, row Row, hash uint64) {
		if place != shard {
			return
		}
		if surplus[hash]--; surplus[hash] < 0 && len(missing) < shown {
			missing = append(missing, "  missing: "+row.String())
		}
	})
	if err == nil {
		err = table.scan(ctx, e.probes, "", hashing(func(row Row, hash uint64) {
			if surplus[hash] > 0 && len(extra) < shown {
				extra = append(extra, "  extra:   "+row.String())
			}
		}))
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.Concat(missing, extra), "\n")
}
