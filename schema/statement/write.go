package statement

import "slices"

// write lists the tables that DML writes to and the qualified functions that it
// calls. Where that is unclear it lists too much.
func (r *reader) write() []Effect {
	var effects []Effect
	add := func(r *reader) {
		for r.Accept("(") {
		}
		if e := (Effect{Verb: Write, Name: r.name()}); !slices.ContainsFunc(effects, func(have Effect) bool { return have.Name == e.Name }) {
			effects = append(effects, e)
		}
	}
	for rest := r.Tokens; len(rest) > 3; rest = rest[1:] {
		if rest[0].IsName() && rest[1].Is(".") && rest[3].Is("(") {
			add(r.over(rest))
		}
	}
	switch {
	case r.Begins("WITH"):
		r.Until("UPDATE", "DELETE")
	case r.Begins("LOAD"):
		r.Until("INTO")
	}
	joins := r.Begins("UPDATE", "DELETE")
	r.Next()
	for r.Accept("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "TABLE", "FROM") {
	}
	tables := r.over(r.Until("SET", "WHERE", "ORDER BY"))
	add(tables)
	for joins && len(tables.Tokens) > 0 {
		if tables.Accept(",", "FROM", "JOIN", "STRAIGHT_JOIN", "USING") {
			add(tables)
		} else {
			tables.Next()
		}
	}
	return effects
}
