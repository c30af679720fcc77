//go:build percona

package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"testing"
)

func TestPerconaOnlineSchemaChangeUnderWrites(t *testing.T) {
	e := startEvolution(t, 1, evolvingTable)
	source := e.sources[0]
	source.Exec(t, "CREATE TABLE _t_new (left_over INT)", "CREATE TABLE owners (id INT PRIMARY KEY)", "ALTER TABLE t ADD boss INT, ADD FOREIGN KEY (boss) REFERENCES owners (id)")
	host, port, err := net.SplitHostPort(source.Server.Addr())
	if err != nil {
		t.Fatal(err)
	}
	stop := churn(t, source, 0)
	out, err := exec.CommandContext(t.Context(), "pt-online-schema-change", "--execute", "--no-version-check", "--recursion-method=none", "--chunk-size=20",
		"--no-check-alter", "--alter=ADD tier INT NOT NULL DEFAULT 2 AFTER id, CHANGE note title VARCHAR(50), ADD KEY (tier)",
		fmt.Sprintf("F=/dev/null,h=%s,P=%s,u=root,D=%s,t=t", host, port, source.Name)).CombinedOutput()
	source.Exec(t, "DO SLEEP(0.1)")
	stop()
	if err != nil {
		t.Fatalf("pt-online-schema-change, of the package percona-toolkit: %v\n%s", err, out)
	}
	e.alike(t)
	e.wantNoRecopy(t)
}
