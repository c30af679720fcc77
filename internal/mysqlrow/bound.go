package mysqlrow

import (
	"fmt"
	"strconv"

	"syncer/change"
)

// appendBound appends the condition for the rows after a key, or else for those
// up to and including it. It is spelled out as (a>1 OR a=1 AND b>2), because the
// server does not turn (a,b)>(1,2) into a range of the index.
func (o keyOrder) appendBound(dst []byte, key change.Row, after bool) []byte {
	values := key.Values(nil)
	dst = append(dst, '(')
	for n, p := range o.parts {
		dst = o.appendEqualParts(separate(dst, n, " OR "), values[:n], after)
		dst = p.appendBeyond(separate(dst, n, " AND "), values[n], after != p.descending, after)
	}
	if !after {
		dst = o.appendEqualParts(append(dst, " OR "...), values, after)
	}
	return append(dst, ')')
}

func (o keyOrder) appendEqualParts(dst []byte, values []change.Value, seek bool) []byte {
	for i, v := range values {
		dst = separate(dst, i, " AND ")
		if p := o.parts[i]; p.prefix > 0 || p.asBytes {
			dst = p.appendPrefixComparison(dst, "=", v, seek)
		} else {
			dst = appendEqual(dst, p.Column, v)
		}
	}
	return dst
}

// maxListed bounds the values of an ENUM or SET that a condition lists. Every
// ENUM is within it, and a SET of up to 16 members.
const maxListed = 65535

// appendBeyond appends the condition for the values above v, or else below it.
// seek says that the scan begins there, so the index must be able to find the place.
func (p keyPart) appendBeyond(dst []byte, v change.Value, above, seek bool) []byte {
	operator := "<"
	if above {
		operator = ">"
	}
	switch {
	case p.prefix > 0 || p.asBytes:
		return p.appendPrefixComparison(dst, operator, v, seek)
	case p.Kind == change.Float:
		return appendFloatComparison(dst, p.Column, operator, v)
	case p.Kind == change.Enum || p.Kind == change.Set:
		return p.appendMembers(dst, operator, v)
	default:
		return appendComparand(append(appendName(dst, p.Name), operator...), p.Column, v)
	}
}

// appendMembers compares an ENUM or SET with v. The index finds those only by
// equality, so it lists the values that qualify, unless there are too many.
func (p keyPart) appendMembers(dst []byte, operator string, v change.Value) []byte {
	above := operator == ">"
	first, last := uint64(0), uint64(len(p.Labels))
	if p.Kind == change.Set {
		last = 1<<len(p.Labels) - 1
	}
	n, _ := strconv.ParseUint(string(v), 10, 64)
	switch {
	case len(p.Labels) == 0 || last > maxListed:
		return fmt.Appendf(dst, "CAST(%s AS UNSIGNED)%s%s", appendName(nil, p.Name), operator, v)
	case above && n >= last || !above && n == 0:
		return append(dst, "FALSE"...)
	case above:
		first = n + 1
	default:
		last = n - 1
	}
	dst = append(appendName(dst, p.Name), " IN ("...)
	for member := first; member <= last; member++ {
		dst = strconv.AppendUint(separate(dst, int(member-first), ","), member, 10)
	}
	return append(dst, ')')
}
