package place

import "syncer/change"

// Every lane holds its own copy of a broadcast table's rows, so the budgets that a
// source keeps for what it delivers at once must be divided by the number of copies.
const (
	portionBytes = 16 << 20
	// heldRowBytes is about what a lane spends on a row, beside the row's bytes.
	heldRowBytes = 128
)

// Surplus is what the lanes need for the second and later of that many copies of some rows.
func Surplus(copies, rows, bytes int) int { return (copies - 1) * (bytes + rows*heldRowBytes) }

// Broadcasts holds, by name, how many lanes each row enters of the tables that have several.
type Broadcasts map[string]int

// InPortions passes txns to admit, about portionBytes of surplus at a time. Only a
// transaction that has more than that by itself is cut into pieces, in place.
func (b Broadcasts) InPortions(txns []change.Transaction, admit func([]change.Transaction) error) error {
	if len(b) == 0 {
		return admit(txns)
	}
	size := 0
	for i := 0; i < len(txns); i++ {
		n, more := b.portion(txns[i].Changes)
		if size += more; size < portionBytes {
			continue
		}
		rest, next := txns[i], i+1
		rest.Changes, rest.Offset = rest.Changes[n:], rest.Offset+n
		txns[i].Changes, txns[i].More = txns[i].Changes[:n], rest.More || len(rest.Changes) > 0
		if err := admit(txns[:next]); err != nil {
			return err
		}
		if len(rest.Changes) > 0 {
			txns[i], next = rest, i
		}
		txns = txns[next:]
		size, i = 0, -1
	}
	return admit(txns)
}

// portion returns how many of the changes it takes to reach portionBytes of surplus, and their surplus.
func (b Broadcasts) portion(changes []change.Change) (n, size int) {
	for ; n < len(changes) && size < portionBytes; n++ {
		if copies := b[changes[n].Table.Name]; copies > 1 {
			size += Surplus(copies, 1, len(changes[n].After))
		}
	}
	return n, size
}
