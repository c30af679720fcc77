package main

import (
	"strings"
	"testing"
)

func TestRoute(t *testing.T) {
	t.Setenv("OLD_DSN", "app:secret@tcp(127.0.0.1:1)/shop")
	t.Setenv("SHARD0_DSN", "app:secret@tcp(127.0.0.1:2)/a")
	t.Setenv("SHARD1_DSN", "app:secret@tcp(127.0.0.1:3)/b")
	for _, c := range []struct {
		args   string
		status int
		want   string // with runs of space as one
	}{
		{"new orders 42 -1", 0, "KEY SHARD SERVER TABLE 42 2 127.0.0.1:2 a.orders_0002 -1 7 127.0.0.1:3 b.orders_0007"},
		{"new orders -7 --json", 0, `{"routes":[{"key":"-7","shard":1,"entry":"0","address":"127.0.0.1:2","database":"a","table":"orders_0001"}]}`},
		{"new orders --hex 0x3133", 0, "b.orders_0005"},
		{"new regions x", 0, "x 0 127.0.0.1:2 a.regions x 1 127.0.0.1:3 b.regions"},
		{"old orders -- -x", 0, "-x 0 127.0.0.1:1 shop.orders"},
		{"--help", 0, "without connecting"},
		{"new orders 1 seven", exitUsage, `the key "seven" is not an integer`},
		{"new orders --hex 7", exitUsage, "hexadecimal"},
		{"new orders -x", exitUsage, "put -- before"},
		{"news orders 1", exitUsage, `did you mean "new"?`},
		{"new order 1", exitUsage, `did you mean "orders"?`},
		{"new orders", exitUsage, "usage: syncer route FILE"},
	} {
		var out strings.Builder
		status := execute(t.Context(), strings.Fields("route ../../pipelines/reshard.yaml "+c.args), &out, &out)
		if got := strings.Join(strings.Fields(out.String()), " "); status != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: got status %d and %s\nwant %d and %s", c.args, status, got, c.status, c.want)
		}
	}
}
