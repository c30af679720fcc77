// Package testbed starts real, throwaway MySQL servers on loopback for the
// tests, the demo and the benchmark, and checks what ends up in them.
package testbed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Options describe a server. The zero value is a small one that syncer can read and write.
type Options struct {
	// Version is an exact release, such as MySQL80. Empty takes whichever is at hand.
	Version string
	// Flags go to mysqld after ours, and so override them.
	Flags []string
	// Durable keeps MySQL's own flushing and sizes instead of ones that are quick for tests.
	Durable bool
}

// MySQL is a throwaway server. Its user root has no password.
// Stop, Kill and Restart are for one goroutine at a time.
type MySQL struct {
	program   mysqld
	options   Options
	workspace *Workspace
	addr      string
	process   *Process
	admin     *sql.DB
}

const startTimeout = 3 * time.Minute

var errPortTaken = errors.New("port is in use")

// StartMySQL returns a new server that accepts connections. The caller must Stop it.
func StartMySQL(ctx context.Context, options Options) (*MySQL, error) {
	program, err := findMySQL(ctx, options.Version)
	if err != nil {
		return nil, err
	}
	workspace, err := NewWorkspace("mysql")
	if err != nil {
		return nil, err
	}
	m := &MySQL{program: program, options: options, workspace: workspace}
	if err = program.createDataDir(ctx, m.DataDir(), options.Flags); err == nil {
		err = m.startOnFreePort(ctx)
	}
	if err != nil {
		workspace.Close()
		return nil, err
	}
	return m, nil
}

func (m *MySQL) startOnFreePort(ctx context.Context) (err error) {
	for {
		if m.addr, err = FreeAddr(ctx); err != nil {
			return err
		}
		if m.admin, err = m.Open(""); err != nil {
			return err
		}
		if err = m.start(ctx); err == nil {
			return nil
		}
		_ = m.admin.Close()
		if !errors.Is(err, errPortTaken) {
			return err
		}
	}
}

func (m *MySQL) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	_ = os.Remove(m.path("mysqld.pid"))
	_ = os.Remove(m.path("mysqld.log"))
	process, err := m.workspace.Start(m.path("mysqld.log"), m.program.path, m.flags(), nil)
	if err != nil {
		return err
	}
	m.process = process
	for {
		// The file appears only after the port is bound, so whoever answers is this server.
		if _, err := os.Stat(m.path("mysqld.pid")); err == nil && m.admin.PingContext(ctx) == nil {
			return nil
		}
		select {
		case <-m.process.Done():
			if m.logged("Bind on TCP/IP port") {
				return fmt.Errorf("start mysqld on %s: %w", m.addr, errPortTaken)
			}
			return fmt.Errorf("%s ended while starting (%s):\n%s", m.program.path, m.process.Wait(), m.Log())
		case <-ctx.Done():
			m.process.Kill()
			return fmt.Errorf("start %s: %w", m.program.path, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (m *MySQL) flags() []string {
	port := strconv.Itoa(m.Port())
	flags := append(baseFlags(m.DataDir()),
		"--bind-address=127.0.0.1", "--port="+port,
		"--socket=mysqld.sock", // Relative to the data directory: a full path may be too long for a socket.
		"--pid-file="+m.path("mysqld.pid"), "--tmpdir="+m.workspace.Dir,
		"--server-id="+port, "--log-bin=binlog", "--relay-log=relay",
		"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--binlog-row-metadata=FULL",
		"--max-connections=1000",
	)
	if !m.options.Durable {
		flags = append(flags, quickFlags...)
	}
	return slices.Concat(flags, m.options.Flags)
}

func (m *MySQL) path(name string) string { return filepath.Join(m.workspace.Dir, name) }

// Addr returns the server's host:port.
func (m *MySQL) Addr() string { return m.addr }

// Port returns the server's TCP port.
func (m *MySQL) Port() int {
	_, digits, _ := net.SplitHostPort(m.addr)
	port, _ := strconv.Atoi(digits)
	return port
}

// Version returns the server's release, such as "8.4.2".
func (m *MySQL) Version() string { return m.program.version }

// DataDir holds the server's files, among them ca.pem and the certificates it signed.
func (m *MySQL) DataDir() string { return m.path("data") }

// PID returns the id of the running process.
func (m *MySQL) PID() int { return m.process.PID() }

// Signal sends a signal to the server: SIGSTOP freezes it and SIGCONT thaws it.
func (m *MySQL) Signal(signal os.Signal) { m.process.Signal(signal) }

// DSN returns root's DSN for a database, which may be empty or not yet exist.
func (m *MySQL) DSN(database string) string { return rootDSN(m.addr, database) }

func rootDSN(addr, database string) string { return "root@tcp(" + addr + ")/" + database }

// Open returns a pool for a database. Its sessions are in UTC and take several statements at once.
func (m *MySQL) Open(database string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", m.addr, database
	config.MultiStatements, config.InterpolateParams = true, true
	config.MaxAllowedPacket = 1 << 30
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	config.Logger = &mysql.NopLogger{} // Servers are killed on purpose.
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(8)
	return pool, nil
}

// Admin returns a pool with no default database, which Stop closes.
func (m *MySQL) Admin() *sql.DB { return m.admin }

// Log returns what the server has logged since it was last started.
func (m *MySQL) Log() string {
	text, _ := os.ReadFile(m.path("mysqld.log"))
	return string(text)
}

func (m *MySQL) logged(text string) bool { return strings.Contains(m.Log(), text) }

// Kill crashes the server and keeps its files for Restart.
func (m *MySQL) Kill() { m.process.Kill() }

// Restart shuts the server down cleanly, if it is running, and starts it on the same files and port.
func (m *MySQL) Restart(ctx context.Context) error {
	if err := m.shutDown(ctx); err != nil {
		return err
	}
	return m.start(ctx)
}

func (m *MySQL) shutDown(ctx context.Context) error {
	m.process.Signal(syscall.SIGTERM)
	select {
	case <-m.process.Done():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("shut down mysqld on %s: %w", m.addr, ctx.Err())
	}
}

// Stop ends the server for good and removes its files. It may be called again.
func (m *MySQL) Stop() {
	_ = m.admin.Close()
	m.process.Kill()
	m.workspace.Close()
}

// FreeAddr returns a loopback address that nothing listens on. The port lies
// below the range of outgoing connections, so none takes it during a restart.
func FreeAddr(ctx context.Context) (addr string, err error) {
	for range 100 {
		addr = "127.0.0.1:" + strconv.Itoa(12000+rand.IntN(20000))
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
