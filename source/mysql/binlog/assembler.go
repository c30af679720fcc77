package binlog

import (
	"slices"
	"time"
	"unsafe"

	"syncer/change"
	"syncer/position"
)

const (
	// blockSize is the size at which a block leaves although more could be read.
	blockSize = 512 << 10
	// pieceSize is the size at which a transaction is no longer kept whole.
	pieceSize = 16 << 20

	// Sizes include the bookkeeping, which outweighs narrow rows.
	changeSize      = int(unsafe.Sizeof(change.Change{}))
	statementSize   = int(unsafe.Sizeof(change.Statement{}))
	transactionSize = int(unsafe.Sizeof(change.Transaction{}))
)

// assembler gathers changes into transactions, and transactions into blocks.
type assembler struct {
	deliver func(change.Block) error
	failure error // of deliver, which is then never called again

	block change.Block       // complete, and not yet delivered
	open  change.Transaction // has no GTID between transactions, and never Changes

	// The changes of block, and from index first those of open.
	changes []change.Change
	first   int
	rows    arena

	blockBytes, openBytes int
}

func (a *assembler) isOpen() bool { return !a.open.GTID.IsZero() }

func (a *assembler) isFull() bool { return a.openBytes >= pieceSize }

// count is the number of changes in the open transaction, earlier pieces included.
func (a *assembler) count() int { return a.open.Offset + len(a.changes) - a.first }

func (a *assembler) begin(gtid position.GTID, committed time.Time) {
	a.open.GTID, a.open.Committed = gtid, committed
}

// add takes a change whose rows are in a.rows.
func (a *assembler) add(c change.Change) {
	a.changes = append(a.changes, c)
	a.openBytes += changeSize + len(c.Before) + len(c.After)
}

func (a *assembler) addStatement(s change.Statement) {
	a.open.Statements = append(a.open.Statements, s)
	a.openBytes += statementSize + len(s.SQL)
}

// truncate drops the open transaction's changes after the first count, which
// must not be below its Offset. Their memory stays in use, and so stays counted.
func (a *assembler) truncate(count int) {
	a.changes = slices.Delete(a.changes, min(a.first+count-a.open.Offset, len(a.changes)), len(a.changes))
}

// take removes all that the open transaction has in memory and hands it to keep,
// for the time of that call.
func (a *assembler) take(keep func([]change.Statement, []change.Change) error) error {
	count := a.count()
	if err := keep(a.open.Statements, a.changes[a.first:]); err != nil {
		return err
	}
	a.truncate(a.open.Offset)
	a.rows.dropSinceMark()
	a.open.Statements, a.open.Offset, a.openBytes = nil, count, 0
	return nil
}

// seal moves what the open transaction has in memory to the block.
func (a *assembler) seal() {
	if end := len(a.changes); end > a.first {
		a.open.Changes = a.changes[a.first:end:end]
		a.first = end
	}
	a.block.Transactions = append(a.block.Transactions, a.open)
	a.blockBytes += transactionSize + a.openBytes
	a.openBytes = 0
	a.rows.mark()
}

func (a *assembler) commit() error {
	a.seal()
	a.open = change.Transaction{}
	if a.blockBytes < blockSize {
		return nil
	}
	return a.flush()
}

// deliverPiece delivers the open transaction as far as it has come.
func (a *assembler) deliverPiece() error {
	count := a.count()
	a.open.More = true
	a.seal()
	a.open.Changes, a.open.Statements, a.open.Offset, a.open.More = nil, nil, count, false
	return a.flush()
}

// flush delivers the block, if there is anything in it.
func (a *assembler) flush() error {
	if a.failure != nil || len(a.block.Transactions) == 0 && !a.block.Rotated {
		return a.failure
	}
	a.failure = a.deliver(a.block)

	clear(a.block.Transactions)
	a.block, a.blockBytes = change.Block{Transactions: a.block.Transactions[:0]}, 0
	a.changes, a.first = slices.Delete(a.changes, 0, a.first), 0
	if a.open.Offset == 0 && cap(a.changes)*changeSize > 4*blockSize {
		a.changes = append([]change.Change(nil), a.changes...)
	}
	a.rows.dropBeforeMark()
	return a.failure
}
