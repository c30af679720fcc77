package ddl

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"syncer/schema"
	"syncer/schema/statement"
)

// shadow is a table that may come to stand under a source shard's name.
type shadow struct {
	Def   *schema.Table     `json:"def,omitempty"` // nil if it is not known
	Moves map[string]string `json:"moves,omitempty"`
	// Fresh says that it was made like the source shard and not altered since, which is
	// how a table is emptied and not how one is changed.
	Fresh    bool `json:"fresh,omitempty"`
	Cascades bool `json:"cascades,omitempty"`

	original bool           // it is the source shard itself
	from     statement.Name // its name before the statement
	failure  error          // why Def is not known
}

// isShadow recognises the names that gh-ost and pt-online-schema-change build under.
func isShadow(name, own statement.Name) bool { return isNamedAfter(name, own, "_gho", "_new") }

// isNamedAfter reports whether name is own between underscores and one of the suffixes.
func isNamedAfter(name, own statement.Name, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if prefix, ok := strings.CutSuffix(name.Table, own.Table+suffix); ok && prefix != "" && strings.Trim(prefix, "_") == "" {
			return name.Database == own.Database
		}
	}
	return false
}

// scene plays a statement's effects on the tables around one source shard.
type scene struct {
	*follower
	shard  int
	own    statement.Name
	tables map[statement.Name]*shadow

	touched  bool   // the statement named the source shard
	unlogged string // how it changed rows without logging them
	// bystander says that it wrote to the shard's database as text, whichever table it named.
	bystander bool
}

func (f *follower) newScene(shard int) *scene {
	s := &scene{follower: f, shard: shard, own: f.fold(f.Origins[shard]), tables: map[statement.Name]*shadow{}}
	if !f.Record.Gone[shard] {
		s.tables[s.own] = &shadow{Def: f.Record.Origin(shard), original: true, from: s.own}
	}
	for key, table := range f.Record.Shadows {
		if name, ok := strings.CutPrefix(key, s.keyPrefix()); ok {
			table.from = statement.Name{Database: s.own.Database, Table: name}
			s.tables[table.from] = &table
		}
	}
	return s
}

func (s *scene) keyPrefix() string { return strconv.Itoa(s.shard) + "/" }

func (s *scene) keepShadows() {
	maps.DeleteFunc(s.Record.Shadows, func(key string, _ shadow) bool { return strings.HasPrefix(key, s.keyPrefix()) })
	for name, table := range s.tables {
		if isShadow(name, s.own) && !table.original {
			s.Record.Shadows[s.keyPrefix()+name.Table] = shadow{Def: table.Def, Moves: table.Moves, Fresh: table.Fresh, Cascades: table.Cascades}
		}
	}
}

func (s *scene) play(ctx context.Context, e statement.Effect) error {
	name, other := s.fold(e.Name), s.fold(e.Other)
	table := s.tables[name]
	if e.IfAbsent && table != nil {
		return nil
	}
	s.touched = s.touched || name == s.own || other == s.own && e.Verb == statement.Rename
	switch e.Verb {
	case statement.Write:
		if s.bystander = name.Database == s.own.Database || s.bystander; name == s.own {
			s.unlogged = "its session's binlog_format is not ROW, so the rows that it changed are not in the binlog"
		}
	case statement.ChangeRows:
		if name == s.own {
			s.unlogged = "it removes or replaces rows without logging them"
		}
	case statement.DropDatabase:
		if name.Database == s.own.Database {
			s.touched = true
			clear(s.tables)
		}
	case statement.Drop:
		delete(s.tables, name)
	case statement.Rename:
		if delete(s.tables, name); table == nil {
			table = &shadow{from: name}
		}
		s.tables[other] = table
	case statement.Create:
		return s.create(ctx, name, other, e.Edit)
	case statement.Alter:
		return s.alter(ctx, name, e.Edit)
	}
	return nil
}

func (s *scene) create(ctx context.Context, name, like statement.Name, edit statement.Edit) (err error) {
	var def *schema.Table
	if model := s.tables[like]; model != nil {
		def = model.Def
	} else if like.Table == "" && isShadow(name, s.own) {
		if def, err = s.Oracle.TryCreate(ctx, s.Name, edit.Body(), s.Session); err != nil && !refused(ctx, err) {
			return err
		}
	}
	// Of any other table it is not known which of its columns stands for which.
	if s.tables[name] = new(shadow); def != nil && def.SameRows(s.Record.Origin(s.shard)) {
		s.tables[name] = &shadow{Def: def, Fresh: true, Cascades: edit.Cascades}
	}
	return nil
}

func (s *scene) alter(ctx context.Context, name statement.Name, edit statement.Edit) (err error) {
	table := s.tables[name]
	if table == nil || table.Def == nil {
		return nil
	}
	table.Fresh, table.Cascades = false, table.Cascades || edit.Cascades
	table.Moves = s.Record.Origin(s.shard).Follow(table.Moves, edit.Moves)
	clauses := edit.Clauses(table.Def)
	if clauses == "" {
		return nil
	}
	if table.Def, err = s.tryAlter(ctx, table.Def, name.Table, clauses); refused(ctx, err) {
		table.failure, err = err, nil
	}
	return err
}

// retired reports whether the statement has given the source shard the kind of
// name that those tools give to the table they replace.
func (s *scene) retired() bool {
	for name, table := range s.tables {
		if table.original {
			return strings.HasPrefix(name.Table, "_") && (strings.HasSuffix(name.Table, "_old") || strings.HasSuffix(name.Table, "_del"))
		}
	}
	return false
}

// swapping reports whether the statement is the first of a swap in two steps.
func (s *scene) swapping() bool {
	for name, table := range s.tables {
		if isShadow(name, s.own) && !table.Fresh {
			return s.retired()
		}
	}
	return false
}

// swapped reports whether an online schema change has put the table in place. No
// other table is taken to have the same rows as the one that it replaces.
func (s *scene) swapped(table *shadow) bool {
	moved := false
	for _, other := range s.tables {
		moved = moved || other.original
	}
	return isShadow(table.from, s.own) && !table.Fresh && !s.Record.Gone[s.shard] && (!moved || s.retired())
}
