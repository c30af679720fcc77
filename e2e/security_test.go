package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

const accountPassword = "hunter2-s3cr3t"

// authority is a certificate authority whose files are in one directory.
type authority struct {
	dir  string
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) *authority {
	a := &authority{dir: t.TempDir()}
	a.cert, a.key = a.issue(t, "ca")
	return a
}

func (a *authority) path(name string) string { return filepath.Join(a.dir, name) }

// issue writes NAME.pem and NAME.key. The first certificate signs itself and the rest.
func (a *authority) issue(t *testing.T, name string) (*x509.Certificate, *ecdsa.PrivateKey) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(err)
	cert := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: a.cert == nil, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	issuer, signer := a.cert, a.key
	if issuer == nil {
		issuer, signer = cert, key
	}
	signed, err := x509.CreateCertificate(rand.Reader, cert, issuer, key.Public(), signer)
	must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(err)
	must(os.WriteFile(a.path(name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	must(os.WriteFile(a.path(name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return cert, key
}

// server starts a server named db.test, on which the account syncer needs our client certificate.
func (a *authority) server(t *testing.T, grants string) *testbed.MySQL {
	server := mysqltest.Own(t, testbed.Options{Flags: []string{
		"--ssl-ca=" + a.path("ca.pem"), "--ssl-cert=" + a.path("db.test.pem"), "--ssl-key=" + a.path("db.test.key"),
	}})
	asRoot(t, server, "CREATE USER syncer IDENTIFIED BY '"+accountPassword+"' REQUIRE SUBJECT '/CN=client';"+grants)
	return server
}

// manualGrants returns the two blocks of SQL in the manual: the source's and the target's.
func manualGrants(t *testing.T) (source, target string) {
	manual, err := os.ReadFile("../docs/mysql.md")
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)\n```").FindAllStringSubmatch(string(manual), -1)
	if len(blocks) != 2 {
		t.Fatalf("the manual has %d blocks of SQL, %v", len(blocks), err)
	}
	return blocks[0][1], blocks[1][1]
}

func TestLeastPrivilegeOverTLS(t *testing.T) {
	t.Parallel()
	ca, stranger := newAuthority(t), newAuthority(t)
	ca.issue(t, "db.test")
	ca.issue(t, "client")
	stranger.issue(t, "client")
	sourceGrants, targetGrants := manualGrants(t)
	source, target := ca.server(t, sourceGrants), ca.server(t, targetGrants)
	m := newMove(t, testbed.Table{Server: source, Database: "shop", Name: "orders"}, target, "shop_0")
	entry := func(server *testbed.MySQL, database string, trusted, issuer *authority, name string) string {
		return fmt.Sprintf("{dsn: 'syncer:%s@tcp(%s)/%s', tls: {ca: %q, cert: %q, key: %q, server_name: %s}}", accountPassword,
			server.Addr(), database, trusted.path("ca.pem"), issuer.path("client.pem"), issuer.path("client.key"), name)
	}
	from, to := entry(source, "shop", ca, ca, "db.test"), entry(target, "shop_0", ca, ca, "db.test")

	for wrong, mention := range map[string]string{
		entry(source, "shop", stranger, ca, "db.test"): "unknown authority",
		entry(source, "shop", ca, ca, "other.test"):    "valid for db.test",
	} {
		wantMentions(t, syncertest.Run(t, "check", syncertest.File(t, twoShardFile, wrong, to)).Want(t, 1).Stdout, mention)
	}
	if r := syncertest.Run(t, "check", syncertest.File(t, twoShardFile, entry(source, "shop", ca, stranger, "db.test"), to)); r.Code != 1 {
		t.Errorf("with a stranger's certificate: %v", r)
	}

	m.write(t)
	m.start(t, from, to)
	asRoot(t, source, "ALTER TABLE shop.orders ADD note VARCHAR(10) DEFAULT 'none' INVISIBLE, ADD INDEX by_note (note)")
	m.node.Kill()
	m.node.Start(t)
	m.node.Wait(t, "reshard")
	m.node.Run(t, "recopy", "reshard").Want(t, 0)
	m.settle(t)
}

func TestRefusedPasswordStopsAndIsNeverShown(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	proxy := mysqltest.Proxy(t, source.Server)
	source.Exec(t, "CREATE USER rotated IDENTIFIED BY '"+accountPassword+"'", "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO rotated")
	defer source.Exec(t, "DROP USER rotated")
	dsn := fmt.Sprintf("rotated:%s@tcp(%s)/%s", accountPassword, proxy.Addr(), source.Name)
	m := newMove(t, source.Table("orders"), target.Server, target.Name)
	m.node = syncertest.Start(t, syncertest.File(t, twoShardFile, mysqlEntry(dsn), mysqlEntry(target.DSN)), "--log-level", "debug")
	m.node.Wait(t, "reshard")

	var shown strings.Builder
	look := func() {
		fmt.Fprintln(&shown, m.node.Run(t, "status"), m.node.Run(t, "status", "reshard", "--json"),
			syncertest.Run(t, "check", m.node.File), syncertest.Run(t, "route", m.node.File, "old", "orders", "1", "--json"))
	}
	look()
	proxy.Refuse()
	m.awaitStuck(t, "retrying")
	look()
	source.Exec(t, "ALTER USER rotated IDENTIFIED BY 'another'")
	proxy.Restore()
	wantMentions(t, m.awaitStuck(t, "stopped"), "Access denied")
	look()
	for _, broken := range []string{strings.Replace(dsn, "@tcp(", "@(", 1) + "/", strings.Replace(dsn, ")/", ")", 1), "mysql://" + dsn + "?tls=x"} {
		fmt.Fprintln(&shown, syncertest.Run(t, "check", syncertest.File(t, twoShardFile, mysqlEntry(broken), mysqlEntry(target.DSN))).Want(t, 2))
	}

	source.Exec(t, "ALTER USER rotated IDENTIFIED BY '"+accountPassword+"'", "DELETE FROM orders LIMIT 5")
	m.node.Run(t, "resume", "reshard").Want(t, 0)
	m.wantEqual(t)
	if all := shown.String() + m.node.Log(); strings.Contains(all, accountPassword) {
		t.Errorf("the password shows in:\n%s", all)
	}
}
