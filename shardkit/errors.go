package shardkit

import (
	"errors"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
)

// MySQL's numbers for the errors that a kit acts on.
const errDuplicate, errLockTimeout, errLockTableFull, errDeadlock = 1062, 1205, 1206, 1213

func isFenced(err error) bool { return mysqlconn.Code(err) == cutover.ErrorNumber }

func isDeadlock(err error) bool { return mysqlconn.Code(err) == errDeadlock }

// IsDuplicate reports whether a statement failed on a primary or unique key.
func IsDuplicate(err error) bool { return mysqlconn.Code(err) == errDuplicate }

var (
	// ErrNoWriter says that no side took writes within Options.Patience. Nothing was written.
	ErrNoWriter = errors.New("no side takes writes")

	errMoved = errors.New("the side does not hold the right to write")
)

// ErrUnknownOutcome says that a commit was sent and not acknowledged. The transaction
// may have been applied, so it is not tried again: look whether it was.
var ErrUnknownOutcome = errors.New("the transaction may have committed")
