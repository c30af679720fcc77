package mysqlconn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Pool returns a new pool for control statements and DDL, which the caller
// closes. Arguments are interpolated, a call takes one statement, and rows
// affected are rows found. Pass its errors through Classify.
func (e Endpoint) Pool() *sql.DB {
	db := sql.OpenDB(connector{e})
	db.SetMaxIdleConns(8)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

type connector struct{ endpoint Endpoint }

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	err = c.endpoint.connect(ctx, func(ctx context.Context, password string, security *tls.Config) error {
		conn, err = c.startSession(ctx, password, security)
		return err
	})
	return conn, err
}

func (c connector) startSession(ctx context.Context, password string, security *tls.Config) (driver.Conn, error) {
	e := c.endpoint
	l, err := newLink(ctx, e.address)
	if err != nil {
		return nil, err
	}
	conn, err := e.driverLogin(ctx, l, password, security)
	if err == nil {
		if err = setUpPooled(ctx, conn.(driver.ExecerContext), l.session); err != nil {
			_ = conn.Close()
		}
	}
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	l.loggedIn.Store(true)
	go e.watch(l)
	return conn, nil
}

func setUpPooled(ctx context.Context, conn driver.ExecerContext, session string) error {
	if _, err := conn.ExecContext(ctx, setUp(session), nil); err != nil {
		return err
	}
	if _, err := conn.ExecContext(ctx, keepKeys, nil); Code(err) == 0 {
		return err
	}
	return nil
}

func (e Endpoint) driverLogin(ctx context.Context, l *link, password string, security *tls.Config) (driver.Conn, error) {
	causes := make(firstCause, 1)
	cfg := e.driverConfig(password, security)
	cfg.InterpolateParams, cfg.ClientFoundRows = true, true
	cfg.MaxAllowedPacket = 1 << 30 // the protocol's limit; the server enforces its own
	cfg.ConnectionAttributes = "program_name:syncer"
	cfg.Logger = causes
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) { return l, nil }
	inner, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	conn, err := inner.Connect(ctx)
	if errors.Is(err, mysql.ErrInvalidConn) && len(causes) > 0 {
		err = <-causes
	}
	return conn, err
}

// firstCause keeps the first error that the driver logs. That is the only place
// where it tells a refused certificate from a lost connection.
type firstCause chan error

func (c firstCause) Print(args ...any) {
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			select {
			case c <- err:
			default:
			}
		}
	}
}
