package route

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

func readClockAsInteger(text []byte) (integer, error) {
	c, err := readClock(text)
	return integer{bits: uint64(c)}, err
}

// rangeRule counts the boundaries at or below a key.
func rangeRule(s *Spec, problems *findings) *rule {
	texts := s.Boundaries
	switch stepped := s.From != "" || s.To != "" || s.Every != ""; {
	case stepped == (len(texts) > 0):
		return problems.refuse("boundaries", "a range has either boundaries, or from, to and every",
			"write boundaries: [1000000, 2000000], or from: 0, to: 8000000, every: 1000000")
	case stepped:
		if texts = s.steps(problems); texts == nil {
			return nil
		}
	}
	read, kinds := readInteger, integerKinds
	_, dated := parseDate(texts[0])
	if dated {
		read, kinds = readClockAsInteger, timeKinds
	} else if s.TimeZone != nil {
		return problems.refuse("time_zone", "the boundaries are not dates", "remove it")
	}
	bounds := make([]integer, len(texts))
	var settings []byte
	for i, text := range texts {
		bound, err := read([]byte(text))
		if _, isDate := parseDate(text); err != nil || isDate != dated {
			return problems.refuse("boundaries", fmt.Sprintf("%.40q cannot be one of these boundaries", text),
				`give only 64-bit integers, or only dates such as 2026-01-01 and "2026-07-01 08:00:00"`)
		}
		if i > 0 && bound.compare(bounds[i-1]) <= 0 {
			return problems.refuse("boundaries", fmt.Sprintf("%s is not above %s", text, texts[i-1]), "list them once each, in rising order")
		}
		bounds[i], settings = bound, fmt.Appendf(settings, " %t:%d", bound.negative, bound.bits)
	}
	if !s.imply(len(bounds)+1, "the boundaries", problems) {
		return nil
	}
	r := s.keyedRule(Range, kinds, func(key []byte) (uint64, error) {
		v, err := read(key)
		return countThrough(bounds, v, integer.compare), err
	})
	if r.settings, r.inputs[0].dated = string(settings), dated; dated {
		r.setZone(s)
	}
	return r
}

// countThrough counts the members of a strictly rising list that are at or below v.
func countThrough[T any](rising []T, v T, compare func(a, b T) int) uint64 {
	i, found := slices.BinarySearchFunc(rising, v, compare)
	if found {
		i++
	}
	return uint64(i)
}

// steps lists From, every further step below To, and To. It returns nil after adding a problem.
func (s *Spec) steps(problems *findings) []string {
	from, errFrom := strconv.ParseInt(s.From, 10, 64)
	to, errTo := strconv.ParseInt(s.To, 10, 64)
	every, errEvery := strconv.ParseUint(s.Every, 10, 63)
	if cmp.Or(errFrom, errTo, errEvery) != nil || from >= to || every == 0 {
		problems.add("from", "from, to and every do not make steps", "give integers, with from below to and every above 0; for dates, use route: interval")
		return nil
	}
	steps := (uint64(to-from)-1)/every + 1
	if steps > MaxShards-2 {
		problems.add("every", fmt.Sprintf("that makes more than %d shards", MaxShards), "take longer steps")
		return nil
	}
	var texts []string
	for step := range steps {
		texts = append(texts, strconv.FormatInt(from+int64(step*every), 10))
	}
	return append(texts, s.To)
}
