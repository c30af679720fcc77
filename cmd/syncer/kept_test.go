package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Silence would read as "no row was replaced".
func TestKeptRefusesATargetThatKeepsNothing(t *testing.T) {
	const text = `{stores: {events: {kafka: ["127.0.0.1:1"]}, search: {elasticsearch: ["http://127.0.0.1:1"]}, shop: {mysql: ["app@tcp(127.0.0.1:1)/shop"]}},
pipelines: {publish: {from: shop, to: events, tables: [orders]}, search: {from: events, to: search, tables: [orders]}}}`
	file := filepath.Join(t.TempDir(), "pipelines.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if status := execute(t.Context(), []string{"kept", file, "search"}, &out, &out); status != exitUsage || !strings.Contains(out.String(), "only a MySQL store") {
		t.Errorf("exit status %d: %s", status, &out)
	}
}
