package plan

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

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
		how = fmt.Sprintf("%s shards by %s", humanize.Comma(int64(len(t.Shards))), strings.Join(t.Key, ", "))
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
			line("later", fmt.Sprintf("going on to %s shards would move %s", humanize.Comma(int64(later.Shards)), percent(later.Share)))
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
	text := fmt.Sprintf("%s rows, about %s on disk", humanize.Comma(t.SourceRows), size(t.DiskBytes))
	if t.Method != sample.Whole {
		text = "about " + text
	}
	if t.WritesPerSecond != nil {
		text += fmt.Sprintf(", %s rows written a second since the server started", humanize.Comma(round(*t.WritesPerSecond)))
	}
	if t.Filtered > 0 {
		text += fmt.Sprintf("; the filter leaves out %s", humanize.Comma(t.Filtered))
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
		return fmt.Sprintf("only the first %s rows, for the table's key allows no sampling; the rest may be unlike them", humanize.Comma(int64(t.RowsRead)))
	default:
		var margins, rows float64
		for _, s := range t.Shards {
			margins, rows = margins+float64(s.Margin), rows+float64(s.Rows)
		}
		text := fmt.Sprintf("%s rows in %s runs", humanize.Comma(int64(t.RowsRead)), humanize.Comma(int64(t.Runs)))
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

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "under 0.1%"
	}

	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

func size(bytes int64) string { return humanize.SIWithDigits(float64(bytes), 1, "B") }
