package demo

import (
	"context"
	"fmt"
	"strings"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	pollEvery = 100 * time.Millisecond
	tellEvery = 2 * time.Second
)

// watch prints the pipeline's progress, now and then and at each change of state, until done.
func (d *demo) watch(ctx context.Context, done func(testbed.PipelineStatus) bool) error {
	var toldAt time.Time
	var toldState string
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.node.Done():
			return fmt.Errorf("syncer run ended with %s:\n%s", d.node.Wait(), d.node.Log())
		case <-time.After(pollEvery):
		}
		status, err := d.node.Status(ctx, orders.Pipeline)
		if err != nil {
			continue // It is not listening yet.
		}
		finished := done(status)
		if finished || status.State != toldState || time.Since(toldAt) >= tellEvery {
			d.say("%s", describe(status, d.writer.Count()))
			toldAt, toldState = time.Now(), status.State
		}
		if status.State == "stopped" {
			return fmt.Errorf("the pipeline stopped: %s", status.Error)
		}
		if finished {
			return nil
		}
	}
}

func describe(s testbed.PipelineStatus, writes int64) string {
	parts := []string{fmt.Sprintf("%-9s", s.State), fmt.Sprintf("%6d live writes", writes)}
	if s.Lag != nil {
		parts = append(parts, fmt.Sprintf("lag %4.0f ms", *s.Lag*1000))
	}
	if s.State == "copying" {
		const width = 20
		filled := int(s.Copy.Rows * width / max(s.Copy.Estimate, s.Copy.Rows, 1))
		parts = append(parts, fmt.Sprintf("[%-*s] %d rows", width, strings.Repeat("#", filled), s.Copy.Rows))
		if len(s.Copy.Tables) > 0 && s.Copy.Tables[0].Stage == "indexing" {
			parts = append(parts, "building indexes")
		} else if s.Copy.SecondsLeft != nil {
			parts = append(parts, fmt.Sprintf("%.0f s left", *s.Copy.SecondsLeft))
		}
	}
	if s.Error != "" {
		parts = append(parts, s.Error)
	}
	return strings.Join(parts, "  ")
}
