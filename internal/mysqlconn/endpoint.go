// Package mysqlconn connects to MySQL servers. Every session it opens behaves
// the same whatever the DSN and the server's defaults say, selects no default
// database, and notices when its link has silently died.
package mysqlconn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const defaultConnectTimeout = 5 * time.Second

// Options are the parts of an endpoint that a DSN cannot express.
type Options struct {
	Failover          []string // host:port of servers that may take the primary's place
	CAFile            string
	CertFile, KeyFile string
	ServerName        string // the name in the server's certificate, if not its host name
	PasswordFile      string
}

// Endpoint says how to reach one database. It is safe to print and to copy.
type Endpoint struct {
	address  address   // where connections go
	servers  []address // what Resolve chooses from
	database string
	timeout  time.Duration // for connecting and logging in
	login    *login        // behind a pointer, so that no format verb prints the password
}

type address struct{ network, place string }

// The driver's own parse errors quote parts of the DSN, which may be parts of a password.
var errMalformedDSN = errors.New("the DSN is not of the form user:password@tcp(host:3306)/database or user:password@unix(/path/mysql.sock)/database")

// ParseEndpoint reads a DSN in go-sql-driver's format. Of its parameters only
// tls, timeout, allowFallbackToPlaintext and allowCleartextPasswords apply: the
// others shape an application's session and must not shape ours.
func ParseEndpoint(dsn string, o Options) (Endpoint, error) {
	slash := strings.LastIndexByte(dsn, '/')
	if slash < 0 {
		return Endpoint{}, errMalformedDSN
	}
	name, query, _ := strings.Cut(dsn[slash:], "?")
	cfg, err := mysql.ParseDSN(dsn[:slash] + name)
	if err != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, cfg.Net) || strings.Contains(name, "@") {
		return Endpoint{}, errMalformedDSN
	}
	e := Endpoint{address: address{cfg.Net, cfg.Addr}, database: cfg.DBName, timeout: defaultConnectTimeout}
	if cfg.Net != "unix" {
		place, ok := hostPort(cfg.Addr)
		if !ok {
			return Endpoint{}, errMalformedDSN
		}
		e.address.place = place
	}
	e.servers = []address{e.address}
	for _, text := range o.Failover {
		place, ok := hostPort(text)
		if !ok {
			return Endpoint{}, errors.New("a failover address is not of the form host:port; it takes the user, password and database of the DSN")
		}
		e.servers = append(e.servers, address{"tcp", place})
	}
	params, _ := url.ParseQuery(query) // what does not parse is among the parameters that do not apply
	if params.Has("timeout") {
		timeout, err := time.ParseDuration(params.Get("timeout"))
		if err != nil || timeout < 0 {
			return Endpoint{}, errors.New("the DSN's timeout is not a duration such as 10s")
		}
		e.timeout = cmp.Or(timeout, defaultConnectTimeout)
	}
	if e.login, err = newLogin(cfg.User, cfg.Passwd, params, o); err != nil {
		return Endpoint{}, err
	}
	return e, nil
}

// hostPort checks a TCP address and gives it MySQL's port if it has none.
func hostPort(text string) (string, bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "3306"
		if host == "" || strings.Contains(host, ":") && net.ParseIP(host) == nil {
			return "", false
		}
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && number > 0 && !strings.ContainsAny(host, "@/() ")
}

// Database returns the database that the DSN names, which may be none.
func (e Endpoint) Database() string { return e.database }

// Addr returns the host:port or socket path that connections go to.
func (e Endpoint) Addr() string { return e.address.place }

// User returns the name of the account.
func (e Endpoint) User() string { return e.login.user }

// SameLogin reports whether both endpoints reach the same servers in the same
// way, so that a connection to one serves the other's database as well.
func (e Endpoint) SameLogin(other Endpoint) bool {
	return e.address == other.address && slices.Equal(e.servers, other.servers) && *e.login == *other.login
}

// String spells the endpoint as a DSN without password and parameters.
func (e Endpoint) String() string {
	if e.login == nil {
		return ""
	}
	return fmt.Sprintf("%s@%s(%s)/%s", e.login.user, e.address.network, e.address.place, e.database)
}
