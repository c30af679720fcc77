package mysqlconn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"

	"github.com/go-sql-driver/mysql"
)

// ApplicationPool returns a pool whose sessions are an application's and not ours: they
// select the endpoint's database, and have the settings that tune gives them. Each new
// connection goes to whichever server is the primary then.
func (e Endpoint) ApplicationPool(tune func(*mysql.Config)) *sql.DB {
	return sql.OpenDB(applicationConnector{e, tune})
}

type applicationConnector struct {
	endpoint Endpoint
	tune     func(*mysql.Config)
}

func (applicationConnector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c applicationConnector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	e, err := c.endpoint.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	err = e.connect(ctx, func(ctx context.Context, password string, security *tls.Config) error {
		cfg := e.driverConfig(password, security)
		cfg.DBName, cfg.RejectReadOnly = e.database, len(e.servers) > 1
		c.tune(cfg)
		inner, err := mysql.NewConnector(cfg)
		if err == nil {
			conn, err = inner.Connect(ctx)
		}
		return err
	})
	return conn, err
}

func (e Endpoint) driverConfig(password string, security *tls.Config) *mysql.Config {
	cfg := mysql.NewConfig()
	cfg.Net, cfg.Addr, cfg.User, cfg.Passwd, cfg.TLS = e.address.network, e.address.place, e.login.user, password, security
	cfg.AllowFallbackToPlaintext, cfg.AllowCleartextPasswords = e.login.plaintextFallback, e.login.cleartextPasswords
	return cfg
}
