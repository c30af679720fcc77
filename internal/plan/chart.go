package plan

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const chartLines, barWidth = 32, 30

func byRows(a, b Shard) int { return cmp.Compare(a.Rows, b.Rows) }

func byBytes(a, b Shard) int { return cmp.Compare(a.Bytes, b.Bytes) }

// chart gives a line to each shard or, if they are many, to each run of them.
// A bar is solid up to the run's mean and shaded up to its largest, so no outlier is hidden.
func (t *Table) chart(w io.Writer) {
	perLine := (len(t.Shards) + chartLines - 1) / chartLines
	if perLine == 1 {
		fmt.Fprintln(w, "\n  SHARD\tROWS\t\tBYTES")
	} else {
		fmt.Fprintln(w, "\n  SHARDS\tROWS OF EACH\t█ mean ░ largest\tBYTES OF EACH")
	}
	mostRows, mostBytes := slices.MaxFunc(t.Shards, byRows).Rows, slices.MaxFunc(t.Shards, byBytes).Bytes
	for run := range slices.Chunk(t.Shards, perLine) {
		rows, bytes := sums(run)
		n, highRows, highBytes := int64(len(run)), slices.MaxFunc(run, byRows).Rows, slices.MaxFunc(run, byBytes).Bytes
		mark := ""
		if slices.ContainsFunc(run, func(s Shard) bool { return s.Overfull }) {
			mark = " !"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s%s\n", span(strconv.Itoa(run[0].Shard), strconv.Itoa(run[n-1].Shard)),
			span(humanize.Comma(slices.MinFunc(run, byRows).Rows), humanize.Comma(highRows)), bar(rows/n, highRows, mostRows, barWidth),
			span(size(slices.MinFunc(run, byBytes).Bytes), size(highBytes)), bar(bytes/n, highBytes, mostBytes, barWidth/2), mark)
	}
}

func (t *Table) databases(w io.Writer) {
	var entries []string
	held := map[string][]Shard{}
	for _, s := range t.Shards {
		if held[s.Entry] == nil {
			entries = append(entries, s.Entry)
		}
		held[s.Entry] = append(held[s.Entry], s)
	}
	if len(entries) == 1 || len(entries) == len(t.Shards) || len(entries) > chartLines {
		return
	}
	fmt.Fprintln(w, "\n  DATABASE\tSHARDS\tROWS\tBYTES")
	for _, entry := range entries {
		rows, bytes := sums(held[entry])
		fmt.Fprintf(w, "  %s\t%d\t%s\t%s\n", entry, len(held[entry]), humanize.Comma(rows), size(bytes))
	}
}

func sums(shards []Shard) (rows, bytes int64) {
	for _, s := range shards {
		rows, bytes = rows+s.Rows, bytes+s.Bytes
	}
	return rows, bytes
}

func bar(mean, largest, full int64, width float64) string {
	cells := func(n int64) int { return int(round(width * ratio(float64(n), float64(full)))) }
	return strings.Repeat("█", cells(mean)) + strings.Repeat("░", cells(largest)-cells(mean))
}

func span(low, high string) string {
	if low == high {
		return low
	}
	return low + "-" + high
}
