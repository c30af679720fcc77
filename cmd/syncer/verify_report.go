package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"syncer/internal/node"
	"syncer/verify"
)

func describePass(pass verify.Report, status node.Status) string {
	text := fmt.Sprintf("%d rows, %d differences", pass.Rows, pass.Found)
	if status.Activity != "" {
		return text + "; " + status.Activity
	} else if pass.Rows == 0 {
		return text + "; the pipeline is " + string(status.State)
	}
	return text
}

func printPass(w io.Writer, name string, r verifyResult) {
	printTotals(w, r.Report)
	printDifferences(w, r.Differences, r.Found)
	var kinds []string
	for _, kind := range verify.Kinds() {
		if r.Kinds[kind] > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", r.Kinds[kind], kind))
		}
	}
	fmt.Fprintf(w, "%s: %s pass over %d rows in %s: ", name, r.Mode, r.Rows, r.FinishedAt.Sub(r.StartedAt).Round(time.Millisecond))
	switch {
	case r.Found > 0:
		fmt.Fprintf(w, "%s; %d repaired, %d remain\n", strings.Join(kinds, ", "), r.Repaired, r.Remaining)
	case r.Error != "":
		fmt.Fprintln(w, "not finished")
	default:
		fmt.Fprintln(w, "no differences")
	}
	if !r.ChangesSince.IsZero() && r.Error == "" {
		var keys int64
		for _, t := range r.Tables {
			keys += t.ChangedKeys
		}
		fmt.Fprintf(w, "%d changed keys were known, back to %s\n", keys, r.ChangesSince.Format(time.RFC3339))
	}
	if r.Repaired > 0 {
		fmt.Fprintf(w, "a MySQL target keeps what was removed or overwritten: syncer kept FILE %s\n", name)
	}
	printVerification(w, name, r.Verification)
}

func printTotals(w io.Writer, pass verify.Report) {
	if pass.Mode == verify.Recent || len(pass.Tables) == 0 {
		return
	}
	total, target := "TOTAL", "TARGET"
	if pass.Mode == verify.Sample {
		total += " OF THE SAMPLE"
	}
	if pass.Repaired > 0 {
		target += " BEFORE REPAIR"
	}
	table := newColumns(w)
	fmt.Fprintf(table, "TABLE\t%s\tORIGIN\t%s\n", total, target)
	for _, t := range pass.Tables {
		copies := ""
		if t.Copies > 1 {
			copies = fmt.Sprintf(" in %d copies", t.Copies)
		}
		fmt.Fprintf(table, "%s\trows\t%d\t%d%s\n", t.Name, t.OriginRows, t.TargetRows, copies)
		for _, sum := range t.Sums {
			fmt.Fprintf(table, "%s\tsum of %s\t%s\t%s%s\n", t.Name, sum.Column, sum.Origin, sum.Target, copies)
		}
	}
	table.Flush()
	fmt.Fprintln(w)
}

// printDifferences lists differences, of which there are total in all.
func printDifferences(w io.Writer, differences []verify.Difference, total int64) {
	if len(differences) == 0 {
		return
	}
	table := newColumns(w)
	fmt.Fprintln(table, "KIND\tTABLE\tKEY\tSHARD\tOUTCOME\tFIELDS")
	for _, d := range differences {
		detail := strings.Join(d.Fields, ", ")
		if d.BelongsOn != "" {
			detail = "(belongs on " + d.BelongsOn + ")"
		} else if len(d.Patterns) > 0 {
			detail = strings.TrimSpace(detail + " (" + strings.Join(d.Patterns, "; ") + ")")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", d.Kind, d.Table, d.Key, d.Shard, d.Outcome, detail)
	}
	table.Flush()
	if more := total - int64(len(differences)); more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
	fmt.Fprintln(w)
}

func printVerification(w io.Writer, name string, v node.Verification) {
	steady := time.Duration(v.SteadySeconds) * time.Second
	caughtUp := fmt.Sprintf("no (steady for %s)", steady)
	if v.CaughtUp {
		caughtUp = fmt.Sprintf("yes (steady for %s)", steady)
	}
	fmt.Fprintf(w, "caught up: %s; clean full passes in a row: %d; differences: %d remain, %d frozen, %d unacknowledged\n",
		caughtUp, v.CleanPasses, v.Remaining, v.Frozen, v.Unacknowledged)
	if v.Suspended != "" {
		fmt.Fprintf(w, "automatic repair and switching are suspended, because %s; go on with: syncer differences %s --acknowledge\n", v.Suspended, name)
	}
}
