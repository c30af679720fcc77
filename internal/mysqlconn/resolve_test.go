package mysqlconn

import (
	"errors"
	"strings"
	"testing"

	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestChoosePrimary(t *testing.T) {
	at := func(place string) address { return address{"tcp", place} }
	a, alsoA := candidate{at("a"), "1", true, nil}, candidate{at("vip"), "1", true, nil}
	b, replica := candidate{at("b"), "2", true, nil}, candidate{at("r"), "3", false, nil}
	down, denied := candidate{err: fault.Transient(errors.New("down"))}, candidate{err: errors.New("denied")}
	for _, c := range []struct {
		candidates []candidate
		want       string
		transient  bool
	}{
		{[]candidate{down, denied, replica, b}, "b", false},
		{[]candidate{a, alsoA}, "a", false},
		{[]candidate{a, b}, "both a and b take writes", true},
		{[]candidate{down, replica}, "no writable primary: down; r is read-only", true},
		{[]candidate{denied, down}, "no writable primary: denied; down", true},
		{[]candidate{denied, denied}, "denied", false},
	} {
		primary, err := choosePrimary(c.candidates)
		got := primary.place
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) || fault.IsTransient(err) != c.transient {
			t.Errorf("%v: got %q, transient: %t; want %q", c.candidates, got, fault.IsTransient(err), c.want)
		}
	}
}

func TestResolveFollowsAPromotion(t *testing.T) {
	t.Parallel()
	old, heir := mysqltest.Own(t, testbed.Options{}), mysqltest.Own(t, testbed.Options{Flags: []string{"--super-read-only"}})
	e := endpoint(t, old.DSN("shop"), Options{Failover: []string{heir.Addr()}})
	e, err := e.Resolve(t.Context())
	if err != nil || e.Addr() != old.Addr() {
		t.Fatalf("resolved to %s, %v", e, err)
	}
	if _, err := dial(t, endpoint(t, heir.DSN(""), Options{})).Exec(t.Context(), []byte("CREATE DATABASE shop")); !fault.IsTransient(err) {
		t.Errorf("a write to a read-only server: %v, want a transient error", err)
	}
	old.Kill()
	if _, err := e.Resolve(t.Context()); !fault.IsTransient(err) {
		t.Errorf("with no primary: %v, want a transient error", err)
	}
	if err := e.Superseded(t.Context()); err != nil {
		t.Errorf("with no primary: %v", err)
	}
	if _, err := heir.Admin().ExecContext(t.Context(), "SET GLOBAL read_only = OFF"); err != nil {
		t.Fatal(err)
	}
	if err := e.Superseded(t.Context()); !fault.IsTransient(err) {
		t.Errorf("after the promotion: %v, want a transient error", err)
	}
	if e, err = e.Resolve(t.Context()); err != nil || e.Addr() != heir.Addr() || e.Database() != "shop" {
		t.Errorf("resolved to %s, %v", e, err)
	}
}
