package mysqlconn

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// wantRefusal checks that neither driver gets in, and how the failure is classified.
func wantRefusal(t *testing.T, e Endpoint, transient bool, mention string) {
	t.Helper()
	for name, connect := range drivers {
		_, err := connect(t, e)
		if err == nil || fault.IsTransient(err) != transient || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s: %v; want a mention of %q, transient: %t", name, err, mention, transient)
		}
	}
}

func wantAnswer(t *testing.T, e Endpoint, query, want string) {
	t.Helper()
	for name, connect := range drivers {
		s, err := connect(t, e)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s.want(t, query, want)
	}
}

func TestTLSWithTheServersOwnCertificates(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	file := func(name string) string { return filepath.Join(server.DataDir(), name) }
	dsn := account(t, mysqltest.NewDB(t, server), server.Addr(), "REQUIRE X509")
	trusted := Options{CAFile: file("ca.pem"), CertFile: file("client-cert.pem"), KeyFile: file("client-key.pem")}
	stranger := trusted
	stranger.CAFile = file("client-cert.pem")

	wantAnswer(t, endpoint(t, dsn+"?tls=skip-verify", trusted), "SELECT 1", "1")
	wantRefusal(t, endpoint(t, dsn+"?tls=skip-verify", stranger), false, "unknown authority")
	wantRefusal(t, endpoint(t, dsn, trusted), false, "certificate") // it names no host
	wantRefusal(t, endpoint(t, dsn+"?tls=true", Options{}), false, "certificate")
	wantRefusal(t, endpoint(t, dsn+"?tls=skip-verify", Options{}), false, "Access denied")
	wantRefusal(t, endpoint(t, dsn, Options{}), false, "Access denied")
}

func TestServerWithoutTLS(t *testing.T) {
	t.Parallel()
	server := mysqltest.Own(t, testbed.Options{Flags: []string{"--tls-version="}})
	wantAnswer(t, endpoint(t, server.DSN("")+"?tls=preferred", Options{}), "SELECT 1", "1")
	wantRefusal(t, endpoint(t, server.DSN("")+"?tls=skip-verify", Options{}), false, "does not support TLS")
}

func TestPreferredTLSIsUsedWhenOffered(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	dsn := account(t, mysqltest.NewDB(t, server), server.Addr(), "REQUIRE SSL")
	wantAnswer(t, endpoint(t, dsn+"?tls=preferred", Options{}), "SELECT 1", "1")
}

func TestPasswordFileIsReadForEveryConnection(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	dsn := strings.Replace(account(t, mysqltest.NewDB(t, server), server.Addr(), ""), ":s3cr3t", "", 1)
	path := filepath.Join(t.TempDir(), "password")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("stale\n")
	e := endpoint(t, dsn, Options{PasswordFile: path})
	wantRefusal(t, e, false, "Access denied")
	write("s3cr3t\r\n")
	wantAnswer(t, e, "SELECT 1", "1")
}

func TestUnreachableServers(t *testing.T) {
	proxy := mysqltest.Proxy(t, mysqltest.Shared(t, 0))
	e := endpoint(t, proxy.DSN("")+"?timeout=200ms", Options{})
	proxy.Refuse()
	wantRefusal(t, e, true, proxy.Addr())
	proxy.Restore()
	proxy.Blackhole()
	wantRefusal(t, e, true, "no answer within 200ms")
	proxy.Close()
	wantRefusal(t, e, true, proxy.Addr())
}

// scriptedServer sends each client the given packets, awaiting a reply between
// them, and then reports all that the client said.
func scriptedServer(t *testing.T, packets ...string) (addr string, heard <-chan string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	said := make(chan string, len(drivers))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			w, all := newWire(conn), ""
			for i, packet := range packets {
				_, _ = conn.Write(append([]byte{byte(len(packet)), 0, 0, byte(2 * i)}, packet...))
				reply, _, _ := w.next()
				all += string(reply)
			}
			conn.Close()
			said <- all
		}
	}()
	return listener.Addr().String(), said
}

func TestGreetingCutShort(t *testing.T) {
	addr, _ := scriptedServer(t, "\x0a8\x00")
	wantRefusal(t, endpoint(t, "root@tcp("+addr+")/", Options{}), false, "")
}

func TestPasswordGoesInClearOnlyByConsent(t *testing.T) {
	const greeting = "\x0a8.4.2\x00" + "\x01\x00\x00\x00" + "12345678\x00" + "\x01\x82" + "\xff\x02\x00" + "\x08\x00" + "\x15" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + "123456789012\x00" + "mysql_native_password\x00"
	for params, consent := range map[string]bool{"": false, "?allowCleartextPasswords=true": true} {
		addr, heard := scriptedServer(t, greeting, "\xfemysql_clear_password\x00")
		for name, connect := range drivers {
			_, err := connect(t, endpoint(t, "app:s3cr3t@tcp("+addr+")/"+params, Options{}))
			if sent := strings.Contains(<-heard, "s3cr3t"); sent != consent || fault.IsTransient(err) != consent {
				t.Errorf("%s%s: the password was sent: %t; %v", name, params, sent, err)
			}
		}
	}
}

func TestAMissingPluginIsExplainedAsAMissingAccount(t *testing.T) {
	err := endpoint(t, "nobody@tcp(127.0.0.1:1)/shop", Options{}).connect(t.Context(), func(context.Context, string, *tls.Config) error {
		return &mysql.MySQLError{Number: 1524, Message: "Plugin 'mysql_native_password' is not loaded"}
	})
	if err == nil || fault.IsTransient(err) || !strings.Contains(err.Error(), "the account does not exist") {
		t.Errorf("got %v", err)
	}
}
