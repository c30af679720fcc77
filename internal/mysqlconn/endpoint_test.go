package mysqlconn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseEndpoint(t *testing.T) {
	for dsn, want := range map[string]string{
		"app:s3cr3t@tcp(db:3307)/shop":                   "app@tcp(db:3307)/shop",
		"app:s3/c@r:3?t@tcp(db)/shop?parseTime=true&x=%": "app@tcp(db:3306)/shop",
		"app@tcp([::1]:3306)/a%2Fb":                      "app@tcp([::1]:3306)/a/b",
		"app:s3cr3t@unix(/run/mysql.sock)/shop":          "app@unix(/run/mysql.sock)/shop",
	} {
		e := endpoint(t, dsn, Options{})
		if e.String() != want {
			t.Errorf("%s reads as %s, want %s", dsn, e, want)
		}
		if printed := fmt.Sprintf("%#v %+v", e, struct{ e Endpoint }{e}); strings.Contains(printed, "s3") {
			t.Errorf("the password shows in %s", printed)
		}
	}
}

func TestBadEndpointsAreExplainedWithoutThePassword(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "junk")
	if err := os.WriteFile(junk, []byte("s3cr3t"), 0o600); err != nil {
		t.Fatal(err)
	}
	const good = "app:s3cr3t@tcp(db:3306)/shop"
	for _, c := range []struct {
		dsn  string
		o    Options
		want string
	}{
		{"app:s3cr3t@tcp(db:3306)", Options{}, "not of the form"},
		{"app:s3cr3t/x@tcp(db:3306)", Options{}, "not of the form"},
		{"app:x@/s3cr3t@tcp(db:3306)", Options{}, "not of the form"},
		{"mysql://app:s3cr3t@db:3306/shop", Options{}, "not of the form"},
		{"app:s3cr3t@tcp(db:port)/shop", Options{}, "not of the form"},
		{good + "?timeout=5", Options{}, "timeout"},
		{good + "?tls=custom", Options{}, "skip-verify"},
		{good + "?tls=false", Options{ServerName: "db"}, "tls=false"},
		{good, Options{Failover: []string{good}}, "host:port"},
		{good, Options{PasswordFile: junk}, "remove one"},
		{"app@tcp(db)/shop", Options{PasswordFile: junk + "x"}, "password file"},
		{good, Options{CAFile: junk}, "no PEM certificate"},
		{good, Options{CertFile: junk}, "together"},
		{good, Options{CertFile: junk, KeyFile: junk}, "client certificate"},
	} {
		_, err := ParseEndpoint(c.dsn, c.o)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s with %+v: %v; want a mention of %q", c.dsn, c.o, err, c.want)
		}
	}
}

func FuzzParseEndpoint(f *testing.F) {
	f.Add("a", "b", "tcp(db:3306)/shop?tls=true")
	f.Add("/", "@(", "unix(/x)/")
	f.Fuzz(func(t *testing.T, before, after, rest string) {
		const secret = "\x01secret\x02"
		if strings.Contains(rest, secret) {
			return
		}
		e, err := ParseEndpoint("app:"+before+secret+after+"@"+rest, Options{})
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the password shows in %q", err)
		}
		if err == nil && e.Addr() == "" {
			t.Error("no address")
		}
	})
}
