package mysqlrow

import (
	"fmt"

	"syncer/change"
)

// witnesses has, for each kind whose SELECT is not simply the stored bytes, what the
// server can say of a value by another way than the one that rows are read by. It
// depends neither on the session nor on any code of ours, so a value that reading
// would damage still has its own witness.
var witnesses = map[change.Kind]string{
	change.Float:     "POINT(%s,0)", // the bits themselves
	change.Double:    "POINT(%s,0)",
	change.Bit:       "HEX(%s)",
	change.Year:      "CONCAT(%s)",
	change.Enum:      "CONCAT(%s)", // the label, where rows have the number
	change.Set:       "CONCAT(%s)",
	change.Timestamp: "UNIX_TIMESTAMP(%s)",
	// The text, and which leaves are true strings rather than dates or blobs.
	change.JSON: "CRC32(%[1]s)<<32|IFNULL(CRC32(JSON_SEARCH(%[1]s,'all','%%')),0)",
}

func appendWitness(dst []byte, c change.Column) []byte {
	return fmt.Appendf(dst, witnesses[c.Witness], appendName(nil, c.Name))
}
