package tables

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
)

const altersAtOnce = 4

// Alter rolls a change over the shards: one, then a tenth, then the rest, so that
// a change which the server refuses or is slow at meets few tables. It tells
// progress, from any goroutine, how many are done.
func (s *Set) Alter(ctx context.Context, shards []route.Shard, c schema.Change, in statement.Session, progress func(done int)) error {
	var done atomic.Int64
	first := min(1, len(shards))
	tenth := max(first, len(shards)/10)
	for _, wave := range [][]route.Shard{shards[:first], shards[first:tenth], shards[tenth:]} {
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(altersAtOnce)
		for _, shard := range wave {
			g.Go(func() error {
				err := s.Databases[shard.Database].with(ctx, func(s *session) error { return s.alter(ctx, shard.Table, c, in) })
				if err == nil {
					progress(int(done.Add(1)))
				}
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// alter takes whichever steps of a change the table has yet to take.
func (s *session) alter(ctx context.Context, table string, c schema.Change, in statement.Session) error {
	err := s.exclusively(ctx, table, func() error {
		actual, err := s.describe(ctx, table)
		if err != nil {
			return err
		}
		for _, step := range c.Steps(actual) {
			if err := s.execIn(ctx, in.ForSteps(), "ALTER TABLE "+s.quote(table)+" "+step); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("alter table %s.%s: %w", s.database, table, withoutValue(err))
	}
	return nil
}

// quotedValue finds where the server's refusal of a row quotes one of its values.
var quotedValue = regexp.MustCompile(`(?s)(Duplicate entry|value:|for value) .*?( for (?:key|column) '[^']*'(?: at row \d+)?)?$`)

func withoutValue(err error) error {
	if !quotedValue.MatchString(err.Error()) {
		return err
	}
	return errors.New(quotedValue.ReplaceAllString(err.Error(), "$1 …$2"))
}
