package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"syncer/internal/engine"
	"syncer/internal/node"
)

func printSummary(w io.Writer, statuses ...node.Status) {
	table := newColumns(w)
	fmt.Fprintln(table, "PIPELINE\tSTATE\tFLOW\tLAG\tCOPY")
	for _, s := range statuses {
		fmt.Fprintf(table, "%s\t%s\t%s → %s\t%s\t%s\n", s.Name, s.State, s.From, s.To, describeLag(s.LagSeconds), describeCopy(s.Copy))
	}
	table.Flush()
	for _, s := range statuses {
		if s.Error != "" {
			fmt.Fprintf(w, "\n%s: %s\n", s.Name, s.Error)
		} else if s.Activity != "" {
			fmt.Fprintf(w, "\n%s: %s\n", s.Name, s.Activity)
		}
		if s.DeadLetters > 0 {
			fmt.Fprintf(w, "\n%s: %d rows are set aside; see `syncer dead-letters %[1]s`\n", s.Name, s.DeadLetters)
		}
	}
}

func printDetail(w io.Writer, s node.Status) {
	table := newColumns(w)
	if len(s.Copy.Tables) > 0 {
		fmt.Fprintln(table, "\nTABLE\tSTAGE\tROWS COPIED")
	}
	for _, t := range s.Copy.Tables {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.Name, t.Stage, describeRows(t, s.Cutover.Switch > 0))
	}
	if len(s.Sources) > 0 {
		fmt.Fprintln(table, "\nSOURCE\tLAG\tBEHIND\tBINLOG LEFT\tAPPLIED")
	}
	for _, source := range s.Sources {
		behind, retention := "unknown", "-"
		if source.Behind != nil {
			behind = fmt.Sprint(*source.Behind)
		}
		if source.RetainedUntil != nil {
			retention = describeRetention(time.Until(*source.RetainedUntil))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", source.Name, describeLag(source.LagSeconds), behind, retention, source.Applied)
	}
	if len(s.Shards) > 0 {
		fmt.Fprintln(table, "\nSHARD\tLAG")
	}
	for _, shard := range s.Shards {
		fmt.Fprintf(table, "%s\t%s\n", shard.Name, describeLag(shard.LagSeconds))
	}
	table.Flush()
}

// describeRows allows for a flow that a switch began: its target had every row from the start.
func describeRows(t engine.TableStatus, switched bool) string {
	switch {
	case t.Stage == engine.Copied && t.Rows == 0 && switched:
		return "none needed: both sides were equal at the switch"
	case t.Estimate > t.Rows:
		return fmt.Sprintf("%d of about %d", t.Rows, t.Estimate)
	}
	return fmt.Sprint(t.Rows)
}

func describeRetention(left time.Duration) string {
	const day = 24 * time.Hour
	if left = max(0, left).Round(time.Second); left >= 2*day {
		return fmt.Sprintf("%d days", left/day)
	}
	return left.String()
}

func describeLag(seconds *float64) string {
	if seconds == nil {
		return "unknown"
	}
	return time.Duration(*seconds * float64(time.Second)).Round(time.Millisecond).String()
}

func describeCopy(c engine.CopyStatus) string {
	switch {
	case len(c.Tables) == 0:
		return "-"
	case !slices.ContainsFunc(c.Tables, func(t engine.TableStatus) bool { return t.Stage != engine.Copied }):
		return "done"
	case !slices.ContainsFunc(c.Tables, func(t engine.TableStatus) bool { return t.Stage != engine.Copied && t.Stage != engine.Indexing }):
		return fmt.Sprintf("%d rows, building indexes", c.Rows)
	}
	text := fmt.Sprintf("%d of about %d rows", c.Rows, max(c.Rows, c.Estimate))
	if c.SecondsLeft != nil {
		text += fmt.Sprintf(", %.0f a second, %s left", c.RowsPerSecond, time.Duration(*c.SecondsLeft)*time.Second)
	}
	return text
}

// printCutover adds to a pipeline's status what there is to say of its fences.
func printCutover(w io.Writer, s node.Status) {
	c := s.Cutover
	if c.Armed || c.Switch > 0 {
		fmt.Fprintf(w, "\nWrites go to %s", s.WritesTo)
		if c.Switch > 0 {
			fmt.Fprintf(w, " since %s", c.SwitchedAt.Format(time.RFC3339))
		}
		if !c.Armed {
			fmt.Fprint(w, "; the fence is not armed")
		} else if c.Refused != nil {
			fmt.Fprintf(w, "; writes refused by the fence: %d", *c.Refused)
		}
		fmt.Fprintln(w, ".")
	}
	if c.DualWrites > 0 {
		fmt.Fprintf(w, "Dual writes on the passive side: %d rows.\n", c.DualWrites)
	}
	if stray := c.LastStray; stray != nil {
		fmt.Fprintf(w, "Stray writes on the passive side: %d rows, lately %s in %s at %s. `syncer kept` has what the repairs replaced.\n",
			c.Strays, stray.Key, stray.Place, stray.At.Format(time.RFC3339))
	}
	if c.Error != "" {
		fmt.Fprintln(w, "Cutover:", c.Error)
	}
}
