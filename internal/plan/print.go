package plan

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"syncer/internal/sample"
)

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	if len(r.Tables) == 0 {
		fmt.Fprintln(w, "no pipeline writes MySQL, so there are no shards to plan")
	}
	for i, t := range r.Tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		t.print(w)
	}
}

func (t *Table) print(w io.Writer) {
	how := "whole"
	if t.broadcast {
		how = fmt.Sprintf("a copy in each of %d databases", len(t.Shards))
	} else if len(t.Key) > 0 {
		how = fmt.Sprintf("%s shards by %s", count(int64(len(t.Shards))), strings.Join(t.Key, ", "))
	}
	fmt.Fprintf(w, "%s: %s from %s to %s, %s\n", t.Pipeline, t.Table, t.From, t.To, how)
	line := func(label, text string) { fmt.Fprintf(w, "  %-9s %s\n", label, text) }
	line("source", t.source())
	line("read", t.exactness())
	if len(t.Key) > 0 && t.Rows > 0 {
		line("skew", fmt.Sprintf("the largest shard has %.2f× the mean of rows, and %.2f× of bytes", t.RowSkew, t.ByteSkew))
		line("hot keys", t.hotKeys())
		line("moves", fmt.Sprintf("%s of the rows to another table, %s to another server", percent(t.Moves.Table), percent(t.Moves.Server)))
		for _, later := range t.Moves.Later {
			line("later", fmt.Sprintf("going on to %s shards would move %s", count(int64(later.Shards)), percent(later.Share)))
		}
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		t.chart(table)
		t.databases(table)
		_ = table.Flush()
		fmt.Fprintln(w)
	}
	for _, warning := range t.Warnings {
		fmt.Fprintf(w, "  warning: %s\n    fix: %s\n", warning.What, warning.Fix)
	}
}

func (t *Table) source() string {
	text := fmt.Sprintf("%s rows, about %s on disk", count(t.SourceRows), size(t.DiskBytes))
	if t.Method != sample.Whole {
		text = "about " + text
	}
	if t.WritesPerSecond != nil {
		text += fmt.Sprintf(", %s rows written a second since the server started", count(round(*t.WritesPerSecond)))
	}
	if t.Filtered > 0 {
		text += fmt.Sprintf("; the filter leaves out %s", count(t.Filtered))
	}
	if t.NeedsSharding {
		text += "; large enough to need sharding"
	}
	return text
}

func (t *Table) exactness() string {
	switch t.Method {
	case sample.Whole:
		return "every row, so rows and bytes are exact"
	case sample.Head:
		return fmt.Sprintf("only the first %s rows, for the table's key allows no sampling; the rest may be unlike them", count(int64(t.RowsRead)))
	default:
		var margins, rows float64
		for _, s := range t.Shards {
			margins, rows = margins+float64(s.Margin), rows+float64(s.Rows)
		}
		text := fmt.Sprintf("%s rows in %s runs", count(int64(t.RowsRead)), count(int64(t.Runs)))
		if len(t.Key) > 0 {
			text += fmt.Sprintf("; a shard's share is typically within ±%s of its figure (95%% confidence)", percent(ratio(margins, rows)))
		}
		return text
	}
}

func (t *Table) hotKeys() string {
	if len(t.HotKeys) == 0 {
		return "none"
	}
	var parts []string
	for _, k := range t.HotKeys[:min(len(t.HotKeys), 3)] {
		parts = append(parts, fmt.Sprintf("%.40s (%s, shard %d)", k.Key, percent(ratio(float64(k.Rows), float64(t.Rows))), k.Shard))
	}
	return fmt.Sprintf("the top %d hold %s: %s", len(t.HotKeys), percent(t.HotShare), strings.Join(parts, ", "))
}

const chartLines, barWidth = 32, 30

func byRows(a, b Shard) int  { return cmp.Compare(a.Rows, b.Rows) }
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
			span(count(slices.MinFunc(run, byRows).Rows), count(highRows)), bar(rows/n, highRows, mostRows, barWidth),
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
		fmt.Fprintf(w, "  %s\t%d\t%s\t%s\n", entry, len(held[entry]), count(rows), size(bytes))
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

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "under 0.1%"
	}

	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

func count(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func size(bytes int64) string {
	n, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for n >= 999.5 && len(units) > 1 {
		n, units = n/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", n, units[0])
}
