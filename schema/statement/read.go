// Package statement tells what a statement in the binlog does to which tables.
// It reads only as far as that needs: the server has accepted the statement, and
// a server is asked what the clauses of an ALTER mean.
package statement

import (
	"syncer/change"
	"syncer/internal/sqltoken"
)

// Name is a table's name, with the statement's default database filled in.
type Name struct{ Database, Table string }

// Verb is what happens to a table.
type Verb uint8

// The verbs.
const (
	Alter        Verb = iota + 1 // its definition changes as Edit says
	Create                       // from Edit's body, or as a copy of Other
	Rename                       // to Other
	Drop                         // it is gone
	DropDatabase                 // every table of Name.Database is gone
	ChangeRows                   // DDL removes or replaces rows without logging them
	Write                        // DML was logged as text; triggers, views and functions can take it to other tables
)

// Effect is one thing that a statement does.
type Effect struct {
	Verb        Verb
	Name, Other Name
	IfAbsent    bool // CREATE TABLE IF NOT EXISTS, which is logged even if it does nothing
	Edit        Edit
}

// Read returns a statement's effects on tables, in order. Most statements have none.
func Read(s change.Statement) []Effect {
	r := reader{Tokens: sqltoken.Split(s.SQL, sqltoken.Mode(s.SQLMode)), sql: s.SQL, database: s.Database}
	switch {
	case r.Accept("ALTER TABLE"):
		return r.alter()
	case r.Accept("CREATE TABLE"):
		return r.create()
	case r.Begins("CREATE INDEX", "CREATE UNIQUE INDEX", "CREATE FULLTEXT INDEX", "CREATE SPATIAL INDEX"):
		return r.createIndex()
	case r.Accept("DROP INDEX"):
		index := r.Next().Text
		r.Accept("ON")
		return []Effect{{Verb: Alter, Name: r.name(), Edit: Edit{items: []item{dropIndex(index)}}}}
	case r.Accept("DROP TABLES", "DROP TABLE"):
		r.Accept("IF EXISTS")
		return r.each(func(r *reader) Effect { return Effect{Verb: Drop, Name: r.name()} })
	case r.Accept("DROP DATABASE", "DROP SCHEMA"):
		r.Accept("IF EXISTS")
		return []Effect{{Verb: DropDatabase, Name: Name{Database: r.Next().Text}}}
	case r.Accept("RENAME TABLES", "RENAME TABLE"):
		return r.each(func(r *reader) Effect {
			from := r.name()
			r.Accept("TO")
			return Effect{Verb: Rename, Name: from, Other: r.name()}
		})
	case r.Accept("TRUNCATE TABLE", "TRUNCATE"):
		return []Effect{{Verb: ChangeRows, Name: r.name()}}
	case r.Begins("INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD DATA", "LOAD XML", "WITH", "SELECT", "DO", "CALL"):
		return r.write()
	default:
		return nil
	}
}

type reader struct {
	sqltoken.Tokens
	sql, database string
}

func (r *reader) over(tokens sqltoken.Tokens) *reader { return &reader{tokens, r.sql, r.database} }

func (r *reader) name() Name {
	r.Accept(".")
	first := r.Next().Text
	if r.Accept(".") {
		return Name{first, r.Next().Text}
	}
	return Name{r.database, first}
}

func (r *reader) each(read func(*reader) Effect) []Effect {
	var effects []Effect
	for _, item := range r.List() {
		effects = append(effects, read(r.over(item)))
	}
	return effects
}

func (r *reader) create() []Effect {
	e := Effect{Verb: Create, IfAbsent: r.Accept("IF NOT EXISTS"), Name: r.name()}
	if r.Accept("LIKE", "( LIKE") {
		e.Other = r.name()
		return []Effect{e}
	}
	for _, definition := range r.Term().Inside().List() {
		e.Edit.define(r.over(definition), "")
	}
	e.Edit.tail = portable(r.Until("START TRANSACTION", "AS", "SELECT")).Text(r.sql)
	return []Effect{e}
}

func (r *reader) createIndex() []Effect {
	r.Next()
	index := r.Until("ON").Text(r.sql)
	r.Next()
	e := Effect{Verb: Alter, Name: r.name()}
	e.Edit.items = []item{{text: "ADD " + index + " " + portable(r.Tokens).Text(r.sql)}}
	return []Effect{e}
}
