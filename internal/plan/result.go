package plan

import (
	"cmp"
	"math"
	"slices"

	"syncer/internal/sample"
)

const hotKeys = 10

func round(x float64) int64 { return int64(math.Round(x)) }

// ratio is zero where there is nothing to divide.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func total(parts []float64) (sum float64) {
	for _, part := range parts {
		sum += part
	}
	return sum
}

func (t *tally) result(limits Limits) *Table {
	rows := max(0, t.all-t.filtered-t.unroutable)
	out := &Table{
		Key: append([]string{}, t.layout.Columns()...), Method: t.method, RowsRead: t.rowsRead, Runs: t.runs,
		SourceRows: round(t.all), DiskBytes: t.size.DiskBytes, WritesPerSecond: t.size.WritesPerSecond,
		Rows: round(rows), Filtered: round(t.filtered), Unroutable: round(t.unroutable), HotKeys: t.hottest(),
		Moves:    Moves{Table: ratio(t.toTable, rows), Server: ratio(t.toOther, rows), Later: []Resize{}},
		Warnings: []Warning{}, broadcast: t.layout.Broadcast(),
	}
	out.NeedsSharding = out.SourceRows > limits.TableRows || out.DiskBytes > limits.TableGigabytes*1e9 ||
		out.WritesPerSecond != nil && *out.WritesPerSecond > float64(limits.TableWrites)
	for i, layout := range t.later {
		out.Moves.Later = append(out.Moves.Later, Resize{len(layout.Shards()), ratio(t.movedLater[i], rows)})
	}
	for _, key := range out.HotKeys {
		out.HotShare += ratio(float64(key.Rows), rows)
	}
	t.fillShards(out, rows, limits)
	return out
}

func (t *tally) fillShards(out *Table, rows float64, limits Limits) {
	var byGroup [groups]float64
	for _, shard := range t.rows {
		for g, n := range shard {
			byGroup[g] += n
		}
	}
	n := float64(len(t.places))
	if out.broadcast {
		n = 1
	}
	meanRows, meanBytes := rows/n, total(t.bytes)/n
	for number, at := range t.places {
		counted := number
		if out.broadcast {
			counted = 0
		}
		held, bytes := total(t.rows[counted][:]), t.bytes[counted]
		var margin float64
		if t.method == sample.Spread {
			margin = marginOf(t.rows[counted], byGroup, ratio(held, rows))
		}
		rowSkew, byteSkew := ratio(held, meanRows), ratio(bytes, meanBytes)
		out.RowSkew, out.ByteSkew = max(out.RowSkew, rowSkew), max(out.ByteSkew, byteSkew)
		out.Shards = append(out.Shards, Shard{
			Shard: number, Entry: at.entry, Table: at.table, Rows: round(held), Bytes: round(bytes), Margin: round(margin),
			Overfull: max(rowSkew, byteSkew)*(1-ratio(margin, held)) > limits.Skew,
		})
	}
}

// marginOf is the 95% margin of a shard's rows, from how far each group strays from the shard's share.
func marginOf(shard, all [groups]float64, share float64) float64 {
	const student = 2.131 // for 15 degrees of freedom
	var squares float64
	for g := range groups {
		stray := shard[g] - share*all[g]
		squares += stray * stray
	}
	return student * math.Sqrt(squares*groups/(groups-1))
}

// hottest leaves out keys that a sample may have met by chance.
func (t *tally) hottest() []HotKey {
	const leastRuns = 5
	keys := []HotKey{}
	for _, k := range t.keys {
		if k.rows > 1 && (t.method != sample.Spread || k.runs >= leastRuns) {
			keys = append(keys, HotKey{k.key, k.shard, round(k.rows)})
		}
	}
	slices.SortFunc(keys, func(a, b HotKey) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Key, b.Key)) })
	return keys[:min(len(keys), hotKeys)]
}
