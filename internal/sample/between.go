package sample

import (
	"bytes"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"syncer/change"
)

// ordered reports whether an index finds the values of a column above a given one,
// and a plain SELECT spells them as a comparison takes them.
func ordered(c *change.Column) bool {
	return slices.Contains([]change.Kind{
		change.Int, change.Uint, change.Decimal, change.Date, change.Time, change.DateTime, change.Timestamp, change.Text, change.Binary,
	}, c.Kind)
}

// between guesses at values above low and not above high, the best first: that
// lies about the given fraction of the way. The last is high itself.
func between(c *change.Column, low, high change.Value, fraction float64) []change.Value {
	var guesses []change.Value
	switch c.Kind {
	case change.Int, change.Uint, change.Decimal:
		a, okLow := new(big.Rat).SetString(string(low))
		b, okHigh := new(big.Rat).SetString(string(high))
		if okLow && okHigh {
			_, decimals, _ := bytes.Cut(high, []byte("."))
			b.Mul(b.Sub(b, a), new(big.Rat).SetFloat64(fraction))
			guesses = append(guesses, change.Value(b.Add(a, b).FloatString(len(decimals))))
		}
	case change.Date, change.DateTime, change.Timestamp:
		layout := time.DateTime[:min(len(high), len(time.DateTime))]
		a, errLow := time.Parse(layout, string(low))
		b, errHigh := time.Parse(layout, string(high))
		if errLow == nil && errHigh == nil {
			guesses = append(guesses, time.Unix(a.Unix()+int64(fraction*float64(b.Unix()-a.Unix())), 0).UTC().AppendFormat(nil, layout))
		}
	case change.Binary:
		for _, guess := range betweenSequences(low, high, 0) {
			guesses = append(guesses, guess)
		}
	case change.Text:
		unlike := func(r rune) bool { return r == 0 || r > unicode.MaxASCII }
		if both := slices.Concat(low, high); utf8.Valid(both) && (strings.HasPrefix(c.Charset, "utf8") || !bytes.ContainsFunc(both, unlike)) {
			for _, guess := range betweenSequences(bytes.Runes(low), bytes.Runes(high), ' ') {
				guesses = append(guesses, change.Value(string(guess)))
			}
		}
	default:
	}
	return append(guesses, high)
}

// betweenSequences keeps what two sequences begin with, and ends it with the
// middle of their next elements, or with that of high. Low is padded with least.
func betweenSequences[T byte | rune](low, high []T, least T) [][]T {
	for i, b := range high {
		a := least
		if i < len(low) {
			a = low[i]
		}
		if a != b {
			return [][]T{append(high[:i:i], T((int(a)+int(b)+1)/2)), high[:i+1]}
		}
	}
	return nil
}
