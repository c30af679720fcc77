package statement

import (
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/sqltoken"
)

// Summary spells a statement for people, briefly. Of DML it gives the verb and the
// tables only, since the rest holds the values of columns.
func Summary(s change.Statement) string {
	const longest = 300
	tokens := sqltoken.Split(s.SQL, sqltoken.Mode(s.SQLMode))
	text := tokens.Text(s.SQL)
	if effects := Read(s); slices.ContainsFunc(effects, func(e Effect) bool { return e.Verb == Write }) {
		var tables []string
		for _, e := range effects {
			tables = append(tables, e.Name.Database+"."+e.Name.Table)
		}
		text = strings.ToUpper(tokens.Peek().Text) + " " + strings.Join(tables, ", ") + " …"
	}
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
