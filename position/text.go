package position

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"uuid"
)

var tagPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,31}$`)

// Parse reads a GTID set as MySQL spells it, tags included.
func Parse(text string) (Set, error) {
	var set Set
	for group := range strings.SplitSeq(text, ",") {
		if group = strings.TrimSpace(group); group == "" {
			continue
		}
		if err := set.addGroup(group); err != nil {
			return Set{}, fmt.Errorf("GTID set %q: %w", group, err)
		}
	}
	return set, nil
}

// addGroup reads "uuid:1-5:7:tag:1-3", where a tag applies to the spans after it.
func (s *Set) addGroup(group string) error {
	fields := strings.Split(group, ":")
	var origin Origin
	switch id, err := uuid.Parse(fields[0]); {
	case err == nil:
		origin.UUID = id
	case topicPattern.MatchString(fields[0]):
		origin.Tag = fields[0]
	default:
		return fmt.Errorf("%q is not a server UUID", fields[0])
	}
	for _, field := range fields[1:] {
		if !origin.inTopic() && tagPattern.MatchString(field) {
			origin.Tag = strings.ToLower(field)
			continue
		}
		sp, ok := parseSpan(field)
		if !ok {
			return fmt.Errorf("%q is neither a tag nor a range of transaction numbers", field)
		}
		s.addSpan(origin, sp)
	}
	return nil
}

func parseSpan(field string) (span, bool) {
	from, to, isRange := strings.Cut(field, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseInt(from, 10, 64)
	last, errLast := strconv.ParseInt(to, 10, 64)
	return span{first, last}, errFirst == nil && errLast == nil && 0 < first && first <= last && last < math.MaxInt64
}

// String spells the set as MySQL does, on one line.
func (s Set) String() string {
	var text []byte
	for i, r := range s.runs {
		switch {
		case i == 0:
			text = append(text, r.origin.String()...)
		case r.origin.UUID == s.runs[i-1].origin.UUID && !r.origin.inTopic() && !s.runs[i-1].origin.inTopic():
			text = append(append(text, ':'), r.origin.Tag...)
		default:
			text = append(append(text, ','), r.origin.String()...)
		}
		for _, sp := range r.spans {
			text = strconv.AppendInt(append(text, ':'), sp.first, 10)
			if sp.last > sp.first {
				text = strconv.AppendInt(append(text, '-'), sp.last, 10)
			}
		}
	}
	return string(text)
}

// MarshalText spells the set as String does.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the set as Parse does.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}
