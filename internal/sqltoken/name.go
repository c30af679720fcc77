package sqltoken

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns name as a quoted name, which means the same in every mode.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// MaxName is MySQL's limit on the name of a table, column or index, in characters.
const MaxName = 64

// UsableName reports whether MySQL takes a name, and it has no control character.
func UsableName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= MaxName && !strings.HasSuffix(name, " ") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r > 0xffff || unicode.IsControl(r) })
}

// HasName reports whether a column or index is among some, in which letter case does not matter.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
}
