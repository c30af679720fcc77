package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
	"syncer/schema"
	"syncer/schema/statement"
)

// Event is one statement of a source server.
type Event struct {
	ID      string // names the rolls that it causes
	Effects []statement.Effect
	Shards  []int // the table's source shards on that server
	// Revision takes the place of both if the source is a topic.
	Revision *schema.Change
	Session  statement.Session
	// FixedZone says that the session's offset from UTC is the same at all times.
	FixedZone bool
	// FoldsCase says that the server ignores the letter case of table and database names.
	FoldsCase bool
	Decision  Decision
}

// Outcome is what an Event comes to.
type Outcome struct {
	Record *Record
	// Reshaped says that the statement was about the table itself, so its rows may have a new shape.
	Reshaped bool
	// Recopy says that the table is to begin a new copy, which also alters the target.
	Recopy bool
}

// Concerns reports whether Follow would take notice of the event.
func (t *Table) Concerns(e Event) bool {
	return slices.ContainsFunc(e.Shards, func(shard int) bool { return e.concerns(t.Origins[shard]) })
}

func (e Event) concerns(own statement.Name) bool {
	return slices.ContainsFunc(e.Effects, func(effect statement.Effect) bool {
		if effect.Verb == statement.Write || effect.Verb == statement.DropDatabase {
			return e.fold(effect.Name).Database == e.fold(own).Database
		}
		return slices.ContainsFunc([]statement.Name{effect.Name, effect.Other}, func(name statement.Name) bool {
			return e.fold(name) == e.fold(own) || isShadow(e.fold(name), e.fold(own))
		})
	})
}

// Empties reports whether the event may take rows from the table without logging them.
func (t *Table) Empties(e Event) bool {
	return slices.ContainsFunc(e.Shards, func(shard int) bool {
		own := e.fold(t.Origins[shard])
		swap := slices.ContainsFunc(e.Effects, func(effect statement.Effect) bool { return isShadow(e.fold(effect.Name), own) })
		return slices.ContainsFunc(e.Effects, func(effect statement.Effect) bool {
			name, verb := e.fold(effect.Name), effect.Verb
			return verb == statement.DropDatabase && name.Database == own.Database ||
				name == own && (verb == statement.ChangeRows || verb == statement.Drop || verb == statement.Rename && !swap)
		})
	})
}

func (e Event) fold(name statement.Name) statement.Name {
	if e.FoldsCase {
		return statement.Name{Database: strings.ToLower(name.Database), Table: strings.ToLower(name.Table)}
	}
	return name
}

// Follow works out what a statement means for the table. Its error is a *Held if a person must decide.
func (t *Table) Follow(ctx context.Context, r *Record, e Event) (Outcome, error) {
	f := follower{Table: t, Event: e, Record: r.clone()}
	if e.Revision != nil {
		err := f.revise(ctx, *e.Revision)
		return f.Outcome, err
	}
	for _, shard := range e.Shards {
		if !e.concerns(t.Origins[shard]) {
			continue
		}
		s := f.newScene(shard)
		for _, effect := range e.Effects {
			if err := s.play(ctx, effect); err != nil {
				return Outcome{}, err
			}
		}
		if err := f.conclude(ctx, s); err != nil {
			return Outcome{}, err
		}
	}
	return f.Outcome, nil
}

type follower struct {
	*Table
	Event
	Outcome
}

// conclude acts on what a statement has left under a source shard's name.
func (f *follower) conclude(ctx context.Context, s *scene) error {
	s.keepShadows()
	f.Reshaped = f.Reshaped || s.touched
	if s.unlogged != "" {
		if err := f.ask(s.unlogged, "leaves the target's rows as they are, so that they differ from the source's"); err != nil {
			return err
		}
	} else if s.bystander {
		err := f.ask("its session's binlog_format is not ROW, so the binlog does not show whether a trigger, view or function took it to a table of the pipeline",
			"is right if none did; to be asked no more, have that session log rows or write to another database")
		if err != nil {
			return err
		}
	}
	switch now := s.tables[s.own]; {
	case !s.touched || f.Recopy || now == nil && (f.Record.Gone[s.shard] || s.swapping()):
		return nil
	case now == nil:
		f.Record.Gone[s.shard] = true
		return f.ask("the source no longer has the table", "leaves its rows in the target")
	case now.failure != nil:
		return f.ask(fmt.Sprintf("its effect is not known (%v)", now.failure), "takes it to change nothing that is copied")
	case now.original || s.swapped(now) && now.Def != nil:
		return f.alter(ctx, s.shard, now)
	case s.swapped(now):
		f.Recopy = true // How the shadow table came about is not known.
		return nil
	default:
		return f.replace(ctx, s.shard)
	}
}

// ask has a person choose between a new copy and nothing.
func (f *follower) ask(cause, skip string) error {
	if f.Decision == Undecided || f.Decision == Skip && skip == "" {
		return &Held{Cause: cause, Apply: copiesAgain, Skip: skip}
	}
	f.Recopy = f.Recopy || f.Decision == Apply
	return nil
}

// replace handles an unknown table that has taken a source shard's name.
func (f *follower) replace(ctx context.Context, shard int) error {
	err := f.ask("it puts another table in the place of this one", "takes that table to have the same rows, and keeps the target's")
	if err != nil {
		return err
	}
	if delete(f.Record.Gone, shard); f.Recopy {
		f.Record.Pending.Replaced = true
		return nil
	}
	def, err := f.Oracle.Describe(ctx, shard)
	if err != nil || def == nil {
		return err
	}
	return f.alter(ctx, shard, &shadow{Def: def})
}

func (f *follower) tryAlter(ctx context.Context, def *schema.Table, name, clauses string) (*schema.Table, error) {
	question := fmt.Sprint(def.Renamed(f.Name), clauses, f.Session.Mode, f.Session.Offset, f.Session.ImplicitTimestamps)
	if f.tried.question != question {
		answer, err := f.Oracle.TryAlter(ctx, def.Renamed(name), clauses, f.Session)
		if err != nil {
			return nil, err
		}
		f.tried.question, f.tried.answer = question, answer.Renamed(f.Name)
	}
	return f.tried.answer, nil
}

// refused reports whether a trial's error is the server's verdict on the statement.
func refused(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !fault.IsTransient(err)
}
