package mysqlrow

import (
	"fmt"
	"strings"

	"syncer/change"
)

// sortedBy returns what of an expression's value decides the order of the rows.
func (p keyPart) sortedBy(expression []byte) []byte {
	if p.prefix > 0 {
		expression = fmt.Appendf(nil, "LEFT(%s,%d)", expression, p.prefix)
	}
	if p.asBytes {
		expression = fmt.Appendf(nil, "CAST(%s AS BINARY)", expression)
	}
	return expression
}

// appendPrefixComparison compares prefixes, as the index does; whole values can
// sort otherwise. The server cannot seek by such a comparison, so a wider one of
// the column itself goes with it. LIKE adds the values that sort before their
// own prefix, as "ab\t" does where text is padded with spaces.
func (p keyPart) appendPrefixComparison(dst []byte, operator string, v change.Value, seek bool) []byte {
	name := appendName(nil, p.Name)
	bound := p.sortedBy(appendComparand(nil, p.Column, v))
	dst = fmt.Appendf(dst, "%s%s%s", p.sortedBy(name), operator, bound)
	switch {
	case !seek || operator == "<" || p.asBytes:
		return dst
	case p.Kind == change.Binary:
		return fmt.Appendf(dst, " AND %s>=%s", name, bound)
	default:
		return fmt.Appendf(dst, " AND (%s>=%s OR %[1]s LIKE %[3]s)", name, bound, startsWith(bound, p.Charset))
	}
}

// startsWith returns a pattern and its ESCAPE clause. Not all text converts to
// Unicode, so the pattern's own characters are in the text's character set,
// unless that is a form of Unicode anyway.
func startsWith(text []byte, charset string) []byte {
	if strings.HasPrefix(charset, "utf") || charset == "ucs2" {
		charset = sessionCharset
	}
	literal := func(s string) []byte { return appendIntroduced(nil, charset, []byte(s)) }
	for _, special := range []string{"!", "%", "_"} {
		text = fmt.Appendf(nil, "REPLACE(%s,%s,%s)", text, literal(special), literal("!"+special))
	}
	return fmt.Appendf(nil, "CONCAT(%s,%s) ESCAPE '!'", text, literal("%"))
}
