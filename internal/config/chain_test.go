package config

import (
	"fmt"
	"strings"
	"testing"
)

const chainStores = `
stores:
  new: {mysql: ["app@tcp(127.0.0.1:1)/shop"]}
  events: {kafka: ["127.0.0.1:1"]}
  relayed: {kafka: ["127.0.0.1:2"]}
  sellers: {mysql: ["app@tcp(127.0.0.1:1)/sellers"]}
pipelines:
`

func TestAChainLeadsToItsOriginInAnyOrder(t *testing.T) {
	f, err := Parse("f.yaml", []byte(chainStores+`
  last: {from: relayed, to: sellers, tables: [{name: orders, indexes: {a: [seller_id, "title (20) desc"]}}]}
  relay: {from: events, to: relayed, tables: [orders]}
  publish: {from: new, to: events, tables: [orders]}`))
	if err != nil {
		t.Fatal(err)
	}
	last := f.Pipelines[0]
	if feeders := last.Feeders("orders"); len(feeders) != 2 || feeders[0].Name != "relay" || last.Head("orders").From.Name != "new" {
		t.Errorf("it is fed by %v", feeders)
	}
	if got := fmt.Sprint(last.Indexing(last.Tables[0]).Own); got != "[{a [{seller_id 0 false} {title 20 true}]}]" {
		t.Errorf("its indexes are %s", got)
	}
}

func TestMistakesInAChain(t *testing.T) {
	const publish = "  publish: {from: new, to: events, tables: [orders]}\n"
	for want, pipelines := range map[string]string{
		"no pipeline writes items":    publish + "  p: {from: events, to: sellers, tables: [items]}",
		"lists no replicas":           publish + "  p: {from: events, to: sellers, tables: [orders], copy: {from_replica: true}}",
		"only a table in MySQL":       "  p: {from: new, to: events, tables: [{name: orders, indexes: {a: [id]}}]}",
		"cannot be an index's name":   "  p: {from: new, to: sellers, tables: [{name: orders, indexes: {primary: [id]}}]}",
		"form a cycle":                "  p: {from: relayed, to: events, tables: [orders]}\n  q: {from: events, to: relayed, tables: [orders]}",
		"reads and writes store even": "  p: {from: events, to: events, tables: [orders]}",
	} {
		if got := problems(t, chainStores+pipelines); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
