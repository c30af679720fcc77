package manual

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
)

const snippets = `package snippets

import (
	"context"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
	"syncer/route"
	"syncer/shardkit"
)

func application(ctx context.Context, user, id int64) (int, error) {
%s
	return status, err
}

%s`

func TestGoBlocksCompile(t *testing.T) {
	t.Parallel()
	manual, sh := read(t), newShell(t)
	located := func(b block) string { return fmt.Sprintf("//line %s:%d\n%s", b.page, b.line+1, b.text) }
	writeFile(t, fmt.Sprintf(snippets, located(manual.next("docs/shardkit.md#", "go")), located(manual.next("docs/development.md#Writing a test", "go"))),
		sh.dir, "snippets.go")
	// The overlay puts the file inside the module, where it may import internal packages.
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {absolute(t, "snippets", "snippets.go"): filepath.Join(sh.dir, "snippets.go")}})
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, string(overlay), sh.dir, "overlay.json")
	sh.run(fmt.Sprintf("go -C '%s' build -overlay \"$PWD/overlay.json\" ./snippets", absolute(t)))
}

func TestExampleServiceTakesAnOrder(t *testing.T) {
	t.Parallel()
	manual, sh, server := read(t), newShell(t), mysqltest.Shared(t, 0)
	runSQL(t, server, "CREATE DATABASE shop; CREATE DATABASE ids")
	sh.link(repository, "examples")
	sh.alias("127.0.0.1:3306", server.Addr())
	sh.alias("127.0.0.1:9092", kafkatest.Own(t).Brokers[0])
	service := sh.alias("127.0.0.1:8080", freeAddr(t))
	sh.change("go run ./cmd/syncer", "syncer")

	var reply string
	for _, step := range stepsOf(manual.next("examples/orders/README.md#", "sh")) {
		if schema, ok := strings.CutPrefix(step.command, "mysql shop < "); ok { // The tests need no client program.
			runSQL(t, server, "USE shop;"+readFile(t, repository, schema))
		} else if source, ok := strings.CutPrefix(step.command, "go run ./examples"); ok { // It would not pass a kill on.
			sh.run(fmt.Sprintf("go -C '%s' build -buildvcs=false -o \"$PWD/serve\" ./examples%s", absolute(t, repository), strings.TrimSuffix(source, "&")))
			sh.serve(fmt.Sprintf("./serve -listen %s -servers http://%s", service, sh.api), service)
		} else {
			reply = sh.run(step.command)
		}
	}
	if placed := (&mysqltest.DB{DB: server.Admin()}).Value(t, "SELECT COALESCE(MAX(id), -1) FROM shop.orders"); !strings.Contains(reply, placed) {
		t.Errorf("the order has the id %s, and the reply is %s", placed, reply)
	}
}
