package mysqlconn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"syncer/internal/fault"
)

// passingCodes are the server errors that can go away with no change on our side.
var passingCodes = []uint16{
	// The server is going down, or has dropped the session or the statement.
	1053, // ER_SERVER_SHUTDOWN
	1152, // ER_ABORTING_CONNECTION
	1154, // ER_NET_READ_ERROR_FROM_PIPE
	1156, // ER_NET_PACKETS_OUT_OF_ORDER
	1158, // ER_NET_READ_ERROR
	1159, // ER_NET_READ_INTERRUPTED
	1160, // ER_NET_ERROR_ON_WRITE
	1161, // ER_NET_WRITE_INTERRUPTED
	1184, // ER_NEW_ABORTING_CONNECTION
	1317, // ER_QUERY_INTERRUPTED
	3024, // ER_QUERY_TIMEOUT
	3032, // ER_SERVER_OFFLINE_MODE
	3168, // ER_SERVER_ISNT_AVAILABLE
	3169, // ER_SESSION_WAS_KILLED
	4031, // ER_CLIENT_INTERACTION_TIMEOUT

	// Another session was in the way.
	1205, // ER_LOCK_WAIT_TIMEOUT
	1213, // ER_LOCK_DEADLOCK
	1412, // ER_TABLE_DEF_CHANGED
	1689, // ER_LOCK_ABORTED
	3058, // ER_USER_LOCK_DEADLOCK
	3101, // ER_TRANSACTION_ROLLBACK_DURING_COMMIT
	3572, // ER_LOCK_NOWAIT

	// The server is not the primary just now.
	1836, // ER_READ_ONLY_MODE
	1874, // ER_INNODB_READ_ONLY
	3100, // ER_RUN_HOOK_ERROR

	// It has run out of connections, memory or space.
	3,    // EE_WRITE
	1021, // ER_DISK_FULL
	1026, // ER_ERROR_ON_WRITE
	1037, // ER_OUTOFMEMORY
	1040, // ER_CON_COUNT_ERROR
	1041, // ER_OUT_OF_RESOURCES
	1114, // ER_RECORD_FILE_FULL
	1135, // ER_CANT_CREATE_THREAD
	1180, // ER_ERROR_DURING_COMMIT
	1203, // ER_TOO_MANY_USER_CONNECTIONS
	1206, // ER_LOCK_TABLE_FULL
	1226, // ER_USER_LIMIT_REACHED
	1637, // ER_TOO_MANY_CONCURRENT_TRXS
	1878, // ER_TEMP_FILE_WRITE_FAILURE
	3019, // ER_INNODB_UNDO_LOG_FULL
	3675, // ER_DISK_FULL_NOWAIT
}

// lostConnection holds the errors by which the drivers report a broken link.
var lostConnection = []error{
	io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, driver.ErrBadConn, sql.ErrConnDone,
	mysql.ErrInvalidConn, gomysql.ErrBadConn,
}

// Classify marks an error of either driver as transient if it can pass by
// itself. Any other error, and nil, is returned as it is.
func Classify(err error) error {
	if err != nil && !fault.IsTransient(err) && passes(err) {
		return fault.Transient(err)
	}
	return err
}

func passes(err error) bool {
	const optionPrevents = 1290 // ER_OPTION_PREVENTS_STATEMENT, for any option
	text := err.Error()
	switch code := Code(err); {
	case code == optionPrevents:
		return strings.Contains(text, "read-only")
	case code != 0:
		return slices.Contains(passingCodes, code) || strings.Contains(text, "No space left on device")
	case errors.Is(err, context.Canceled), errors.As(err, new(*tls.CertificateVerificationError)):
		return false
	case strings.Contains(text, "remote error: tls:"): // go-mysql keeps only the text of a TLS alert
		return false
	}
	return errors.As(err, new(*net.OpError)) || errors.Is(err, context.DeadlineExceeded) ||
		slices.ContainsFunc(lostConnection, func(lost error) bool { return errors.Is(err, lost) })
}

// Code returns the server's error number within an error of either driver, or 0.
func Code(err error) uint16 {
	if e, ok := errors.AsType[*gomysql.MyError](err); ok {
		return e.Code
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// Absent reports whether an error says that a database or a table does not exist.
func Absent(err error) bool {
	const noDatabase, noTable = 1049, 1146
	return Code(err) == noDatabase || Code(err) == noTable
}
