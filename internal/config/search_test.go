package config

import (
	"encoding/json"
	"strings"
	"testing"
)

const fannedOut = `stores:
  old: {mysql: ["app:hunter2@tcp(127.0.0.1:1)/shop"]}
  events: {kafka: ["127.0.0.1:9092"], topic: "shop.{table}"}
  search:
    elasticsearch: ["https://127.0.0.1:9200/"]
    index: "shop-{table}"
    api_key: hunter2
    settings: {index: {number_of_shards: 2}, gc_deletes: 1h}
    layout:
      orders: {settings: {index.number_of_shards: 6}, mappings: {dynamic: strict, properties: {status: {type: byte}}}}
pipelines:
  publish: {from: old, to: events, tables: [orders, Regions]}
  search: {from: events, to: search, tables: [orders, Regions]}
`

func TestSearchStore(t *testing.T) {
	store := mustParse(t, fannedOut).Stores["search"]
	got, _ := json.Marshal(store.Search.Indexes)
	const want = `{"Regions":{"Alias":"shop-regions","Settings":{"index.gc_deletes":"1h","index.number_of_shards":2},"Mappings":null,"Properties":null},` +
		`"orders":{"Alias":"shop-orders","Settings":{"index.gc_deletes":"1h","index.number_of_shards":6},"Mappings":{"dynamic":"strict"},"Properties":{"status":{"type":"byte"}}}}`
	if cluster := store.Search.Cluster; string(got) != want || cluster.String() != "https://127.0.0.1:9200" || cluster.APIKey != password {
		t.Errorf("got %s on %s", got, cluster)
	}
}

func TestEachMistakeInASearchStoreGivesOneProblem(t *testing.T) {
	for want, change := range map[string][2]string{
		"credentials in it":        {"https://", "https://app:hunter2@"},
		"not the address":          {"https://", ""},
		"would not use it":         {"elasticsearch: [\"https", "tls: true\n    elasticsearch: [\"http"},
		"both a user and":          {"api_key:", "user: app\n    api_key:"},
		"password is missing":      {"api_key: hunter2", "user: app"},
		"user is missing":          {"api_key:", "password:"},
		"cannot be an index":       {"shop-{table}", "Shop*"},
		"would share":              {"shop-{table}", "shop"},
		"the index of a table":     {"orders: {settings", "orders: {index: syncer-state, settings"},
		"_source cannot be":        {"dynamic: strict", "_source: {enabled: false}"},
		"properties must be a map": {"{status: {type: byte}}", "[status]"},
		"written as JSON":          {"{type: byte}", "{[1]: byte}"},
		"no such file":             {"{index.number_of_shards: 6}", "missing.json"},
	} {
		if got := problems(t, strings.Replace(fannedOut, change[0], change[1], 1)); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one with %q", got, want)
		}
	}
}
