package binlog

import "bytes"

// session is the state that a statement ran in, as far as it matters here.
type session struct {
	sqlMode         uint64
	clientCollation uint64
	timeZone        string
	microseconds    uint64
	implicitStamps  bool // explicit_defaults_for_timestamp was off
}

// The codes of a query event's status variables.
const (
	varFlags           = 0
	varSQLMode         = 1
	varAutoIncrement   = 3
	varCharsets        = 4
	varTimeZone        = 5
	varCatalog         = 6
	varTimeNames       = 7
	varDatabaseCharset = 8
	varUpdatedTables   = 9
	varInvoker         = 11
	varDatabases       = 12
	varMicroseconds    = 13
	varExplicitStamps  = 16
)

// readSession reads status variables. They carry no lengths, so it must stop at
// the first it does not know; the server writes newer ones after older ones.
func readSession(vars []byte) (s session) {
	for c := (cursor{rest: vars}); len(c.rest) > 0; {
		switch c.fixed(1) {
		case varSQLMode:
			s.sqlMode = c.fixed(8)
		case varCharsets:
			s.clientCollation = c.fixed(2)
			c.bytes(4)
		case varTimeZone:
			s.timeZone = string(c.counted())
		case varMicroseconds:
			s.microseconds = c.fixed(3)
		case varExplicitStamps:
			s.implicitStamps = c.fixed(1) == 0
		case varTimeNames, varDatabaseCharset:
			c.bytes(2)
		case varFlags, varAutoIncrement:
			c.bytes(4)
		case varUpdatedTables:
			c.bytes(8)
		case varCatalog:
			c.counted()
		case varInvoker:
			c.counted()
			c.counted()
		case varDatabases:
			const tooManyToList = 254
			for n := c.fixed(1); n > 0 && n != tooManyToList; n-- {
				_, c.rest, _ = bytes.Cut(c.rest, []byte{0})
			}
		default:
			return s
		}
	}
	return s
}
