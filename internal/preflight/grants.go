package preflight

import (
	"regexp"
	"slices"
	"strings"

	"syncer/internal/sqltoken"
)

// grants are the lines of SHOW GRANTS, which include those of the active roles.
type grants []grant

type grant struct {
	revoked    bool // a database is excepted from a privilege on the whole server
	privileges []string
	on         place          // an empty name stands for *
	pattern    *regexp.Regexp // its database, read as a LIKE pattern
}

// parseGrant reads a line of SHOW GRANTS. Grants of roles, on routines and on
// single columns allow nothing that we need, so they yield no privileges.
func parseGrant(line string) grant {
	tokens := sqltoken.Split(line, 0)
	g := grant{revoked: tokens.Next().Is("REVOKE")}
	privileges := tokens.Until("ON")
	tokens.Next()
	name := func() string {
		if token := tokens.Next(); token.IsName() {
			return token.Text
		}
		return ""
	}
	if g.on.database = name(); !tokens.Accept(".") {
		return grant{}
	}
	g.on.table, g.pattern = name(), like(g.on.database)
	for _, privilege := range privileges.List() {
		g.privileges = append(g.privileges, privilege.Text(line))
	}
	return g
}

// allow reports whether the privilege is held on all of a place. With wildcards,
// the database of a grant on all its tables is a LIKE pattern.
func (gs grants) allow(privilege string, on place, wildcards bool) bool {
	global, revoked := false, false
	for _, g := range gs {
		switch {
		case !slices.Contains(g.privileges, privilege) && !slices.Contains(g.privileges, "ALL PRIVILEGES"):
		case g.revoked:
			revoked = revoked || g.on.database == on.database
		case g.on.database == "":
			global = true
		case on.database == "":
		case g.on.table == "" && wildcards:
			if g.pattern.MatchString(on.database) {
				return true
			}
		case g.on == on, g.on == place{database: on.database}:
			return true
		}
	}
	return global && !revoked
}

var likeParts = regexp.MustCompile(`(?s)\\?.`)

func like(pattern string) *regexp.Regexp {
	expression := likeParts.ReplaceAllStringFunc(strings.ToValidUTF8(pattern, "_"), func(part string) string {
		switch part {
		case "%":
			return ".*"
		case "_":
			return "."
		case `\`:
			return `\\`
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	return regexp.MustCompile("(?s)^" + expression + "$")
}
