package mysqlconn

import (
	"io"
	"net"
	"testing"
)

func TestALoginHearsWhyTheServerHungUp(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	l, err := newLink(t.Context(), address{network: "tcp", place: listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(server, "refused")
	server.Close()
	for err == nil { // The first writes only draw the reset.
		_, err = l.Conn.Write([]byte("hello"))
	}

	_, err = l.Write([]byte("password"))
	if reason, _ := io.ReadAll(l); err != nil || string(reason) != "refused" {
		t.Errorf("the write gave %v, and the read %q", err, reason)
	}
	l.loggedIn.Store(true)
	if _, err := l.Write([]byte("query")); err == nil {
		t.Error("a later write did not fail")
	}
}
