package route

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"syncer/change"
)

// Gene names a column of ids whose low bits are the slot of their row's key, so
// that an id alone finds its row. It moves no row and is not in the fingerprint.
type Gene struct {
	Column string // empty if the table has none
	Bits   int    // in a Spec, zero means as few as will do
	From   uint64 // lower ids are from before there were genes, and carry none
}

const maxGeneBits = 32

var geneKinds = []change.Kind{change.Int, change.Uint, change.Decimal, change.Text}

// ErrNoGene says that an id does not tell where its row is.
var ErrNoGene = errors.New("the id carries no gene")

func (g Gene) complete(r *rule, problems *findings) Gene {
	if g == (Gene{}) {
		return g
	}
	least := max(1, bits.Len64(r.slots-1))
	switch {
	case g.Column == "" || slices.ContainsFunc(r.inputs, func(in input) bool { return strings.EqualFold(in.column, g.Column) }):
		problems.add("gene", "the gene needs a column other than the shard key", "name the column of ids, as in gene: order_id")
	case g.Bits == 0:
		g.Bits = least
	case g.Bits < least || g.Bits > maxGeneBits:
		problems.add("gene", fmt.Sprintf("a gene of %d bits does not suit %d slots or shards", g.Bits, r.slots), fmt.Sprintf("give bits: from %d to %d", least, maxGeneBits))
	}
	return g
}

// Gene returns the table's gene, with its Bits filled in.
func (l *Layout) Gene() Gene { return l.gene }

// GeneOf returns what the id of a new row with these keys must have in its low
// bits: the routed slot. Where mod or a hash splits into a power of two, it is
// the shard that the key would have among 2^Bits, so ids stay true when shards are doubled.
func (l *Layout) GeneOf(keys ...Key) (uint64, error) {
	if l.gene.Column == "" {
		return 0, fmt.Errorf("the layout of %s has no gene; add one that names the column of its ids", l.spec.Table)
	}
	r := l.rule
	if r.remainder == nil || bits.OnesCount64(r.slots) != 1 {
		return r.given(keys, r.slot)
	}
	return r.given(keys, func(s *scratch) (uint64, error) { return r.remainder(s.keys[0], 1<<l.gene.Bits) })
}

// LocateGene returns the index in Shards of the table that holds the row with that id.
func (l *Layout) LocateGene(id uint64) (int, error) {
	if l.gene.Column == "" || id < l.gene.From {
		return 0, ErrNoGene
	}
	return l.rule.shard((id & (1<<l.gene.Bits - 1)) % l.rule.slots), nil
}

// checkGene refuses an id that would send a reader to another shard than its row's.
func (l *Layout) checkGene(text []byte, shard int) error {
	id, err := parseBits(text, -math.MinInt64, math.MaxUint64, errOver64)
	if err != nil {
		return err
	}
	if text[0] == '-' && l.gene.From > 0 {
		return nil // It is below From.
	}
	if named, err := l.LocateGene(id); err == nil && named != shard {
		return fmt.Errorf("points to shard %d, but the shard key to shard %d", named, shard)
	}
	return nil
}
