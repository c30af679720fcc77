package route

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"syncer/internal/sqltoken"
	"syncer/internal/suggest"
)

var (
	placeholder  = regexp.MustCompile(`\{([^{}:]*)(?::([^{}]*))?\}`)
	zeroPadding  = regexp.MustCompile(`^0[1-9]$`)
	placeholders = []string{"table", "shard", "database", "index", "start"}
	datePart     = regexp.MustCompile(`yyyy|yy|QQ|Q|MM|dd|HH`)
	datePattern  = regexp.MustCompile(`^(` + datePart.String() + `|[_-])+$`)
)

// template is a parsed table name such as "orders_{shard:04}".
type template []part

// part is literal text followed by a placeholder, which the last part lacks.
type part struct {
	literal, placeholder string
	width                int
	starts               []string // for {start}, its text in each shard
}

// parseTemplate returns nil after adding a problem. Only an interval has starts.
func parseTemplate(text string, starts []time.Time, problems *findings) template {
	literals := placeholder.Split(text, -1)
	if strings.ContainsAny(strings.Join(literals, ""), "{}") {
		problems.add("name", fmt.Sprintf("%q has an unmatched brace", text), `write placeholders as in "orders_{shard:04}"`)
		return nil
	}
	var t template
	for i, match := range placeholder.FindAllStringSubmatch(text, -1) {
		name, format := match[1], match[2]
		if !slices.Contains(placeholders, name) {
			problems.add("name", "unknown placeholder "+match[0], suggest.Fix(name, placeholders))
			return nil
		}
		if name == "start" {
			if starts == nil || !datePattern.MatchString(format) {
				problems.add("name", match[0]+" cannot be used", "route interval takes it, with a pattern of yyyy, yy, Q, QQ, MM, dd, HH, _ and -, as in {start:yyyyMM}")
				return nil
			}
			t = append(t, part{literal: literals[i], placeholder: name, starts: formatDates(format, starts)})
			continue
		}
		if format != "" && (name == "table" || !zeroPadding.MatchString(format)) {
			problems.add("name", "unknown format in "+match[0], "only numbers take one: {shard:04} pads with zeros to four digits")
			return nil
		}
		width, _ := strconv.Atoi(format) // Zero when there is no format.
		t = append(t, part{literal: literals[i], placeholder: name, width: width})
	}
	return append(t, part{literal: literals[len(t)]})
}

// formatDates spells dates by a pattern in Java's letters, which users have at hand.
func formatDates(pattern string, dates []time.Time) []string {
	layouts := map[string]string{"yyyy": "2006", "yy": "06", "MM": "01", "dd": "02", "HH": "15"}
	texts := make([]string, len(dates))
	for i, date := range dates {
		texts[i] = datePart.ReplaceAllStringFunc(pattern, func(letters string) string {
			if letters[0] == 'Q' {
				return fmt.Sprintf("%0*d", len(letters), (date.Month()+2)/3)
			}
			return date.Format(layouts[letters])
		})
	}
	return texts
}

// expand names a shard; index is its position among the shards of its database.
func (t template) expand(table string, shard, database, index int) string {
	var name []byte
	for _, p := range t {
		name = append(name, p.literal...)
		switch p.placeholder {
		case "table":
			name = append(name, table...)
		case "shard":
			name = fmt.Appendf(name, "%0*d", p.width, shard)
		case "database":
			name = fmt.Appendf(name, "%0*d", p.width, database)
		case "start":
			name = append(name, p.starts[shard]...)
		case "index":
			name = fmt.Appendf(name, "%0*d", p.width, index)
		}
	}
	return string(name)
}

func checkTableName(name string, problems *findings) bool {
	switch n := utf8.RuneCountInString(name); {
	case n > sqltoken.MaxName:
		problems.add("name", fmt.Sprintf("the table name %.80q has %d characters", name, n),
			fmt.Sprintf("shorten it: MySQL allows %d", sqltoken.MaxName))
	case !sqltoken.UsableName(name):
		problems.add("name", fmt.Sprintf("%q cannot be a table name", name),
			"use a name without trailing spaces, control characters or characters beyond U+FFFF")
	default:
		return true
	}
	return false
}
