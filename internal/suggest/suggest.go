// Package suggest words the fix for a name that is not among the known ones.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"syncer/change"
)

// maxListed keeps the fix readable for a table of hundreds of columns.
const maxListed = 24

// Fix proposes the known name that got is a likely slip for, or else lists them.
func Fix(got string, known []string) string {
	if nearest := Nearest(got, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "none is defined"
	}
	if len(known) > maxListed {
		return "use one of " + strings.Join(known[:maxListed], ", ") + ", …"
	}
	return "use one of " + strings.Join(known, ", ")
}

// Nearest returns the known name that got is a likely slip for, or "".
func Nearest(got string, known []string) string {
	nearest, least := "", min(len(got)/4+2, 4)
	for _, name := range known {
		if d := distance(strings.ToLower(got), strings.ToLower(name)); d < least {
			nearest, least = name, d
		}
	}
	return nearest
}

// distance counts letters in the wrong order as one slip.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}

// Column is Fix for a name that is not among the columns of t.
func Column(got string, t *change.Table) string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return Fix(got, names)
}
