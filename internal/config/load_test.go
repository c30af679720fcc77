package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// password must never show in a message.
const password = "hunter2"

const valid = `stores:
  old:
    mysql: ["app:hunter2@tcp(127.0.0.1:1)/shop"]
  new:
    mysql: ["app:hunter2@tcp(127.0.0.1:2)/a", "app:hunter2@tcp(127.0.0.1:2)/b"]
    layout:
      orders: {key: user_id, route: mod, shards: 8, name: "orders_{shard:04}"}
      regions: {route: broadcast}
pipelines:
  reshard:
    from: old
    to: new
    tables: [orders, regions]
`

// edit is the valid file after replacing each old text with the new one that follows it.
func edit(t testing.TB, pairs ...string) string {
	t.Helper()
	text := valid
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("the file has no %q", pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestDefaults(t *testing.T) {
	p := mustParse(t, valid).Pipelines[0]
	if p.Copy != (CopyPolicy{MaxThreadsRunning: 40, MaxReplicaLag: 10 * time.Second}) ||
		!reflect.DeepEqual(p.Cutover, CutoverPolicy{SteadyFor: 5 * time.Minute, CleanVerifies: 2, MaxPause: 3 * time.Second, GloballyUnique: p.Cutover.GloballyUnique}) {
		t.Errorf("policies: %+v, %+v", p.Copy, p.Cutover)
	}
	got := fmt.Sprint(p.DualWrite, p.Tables, p.From.Layout("orders").Shards(), p.To.Layout("orders").Shards()[4], p.To.MySQL[1].Name)
	if want := "false [{orders <nil> <nil>} {regions <nil> <nil>}] [{0 orders}] {1 orders_0004}1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEverySetting(t *testing.T) {
	dir := t.TempDir()
	text := edit(t,
		`["app:hunter2@tcp(127.0.0.1:1)/shop"]`, `{name: main, dsn: "app@tcp(127.0.0.1:1)/shop", password_file: secret,
      replicas: ["app@tcp(127.0.0.1:1)/shop", {dsn: "other:pw@tcp(127.0.0.1:4)/shop"}]}`,
		"shards: 8,", "shards: 010, placement: {0: [0-2, 9], 1: 3 - 8},",
	) + `    dual_write: Yes
    copy: {from_replica: true, rows_per_second: 5_000, max_threads_running: 0, max_replica_lag: 1m}
    cutover: {steady_for: 0s, clean_verifies: 1, max_pause: 500ms}
`
	for name, content := range map[string]string{"f.yaml": text, "secret": password + "\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f, err := Load(filepath.Join(dir, "f.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	p := f.Pipelines[0]
	if db := p.From.MySQL[0]; db.Name != "main" || !db.Replicas[0].SameLogin(db.Endpoint) || db.Replicas[1].User() != "other" {
		t.Errorf("database: %+v", db)
	}
	if shards := p.To.Layout("orders").Shards(); len(shards) != 10 || shards[8].Database != 1 || shards[9].Database != 0 {
		t.Errorf("shards: %v", shards)
	}
	if !p.DualWrite || p.Copy != (CopyPolicy{FromReplica: true, RowsPerSecond: 5000, MaxReplicaLag: time.Minute}) ||
		p.Cutover.SteadyFor != 0 || p.Cutover.CleanVerifies != 1 || p.Cutover.MaxPause != 500*time.Millisecond {
		t.Errorf("pipeline: %+v", p)
	}
}

func TestVariablesAreExpandedOnceAfterParsing(t *testing.T) {
	t.Setenv("USER_NAME", `a"], #${HOME}`)
	t.Setenv("SHARDS", "4")
	f := mustParse(t, edit(t, `"app:`, `"${USER_NAME}$${X}$y:`, "shards: 8", `shards: "${SHARDS}"`))
	if got := f.Stores["old"].MySQL[0].Endpoint.User(); got != `a"], #${HOME}${X}$y` || len(f.Stores["new"].Layout("orders").Shards()) != 4 {
		t.Errorf("user is %q", got)
	}
}

func TestFingerprintFollowsOnlyWhereRowsGo(t *testing.T) {
	want := mustParse(t, valid).Fingerprint()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	for _, same := range []string{
		utf16, "\ufeff" + strings.ReplaceAll(valid, "\n", "\r\n"), "---\n" + valid + "---\n",
		valid + "    copy: {rows_per_second: 1}\n",
		edit(t, "app:hunter2@tcp(127.0.0.1:2)/a", "me:other@tcp(127.0.0.1:9)/a"),
		edit(t, "[orders, regions]", "[regions, {name: orders}]"),
		edit(t, "{key: user_id,", "{<<: {key: user_id, shards: 2},"),
	} {
		if mustParse(t, same).Fingerprint() != want {
			t.Errorf("the fingerprint differs for\n%s", same)
		}
	}
	for _, different := range []string{
		edit(t, "shards: 8", "shards: 4"), edit(t, "reshard:", "move:"), edit(t, ", regions]", "]"), edit(t, ")/a", ")/c"),
		edit(t, "[orders,", "[{name: orders, drop: note},"), valid + "    dual_write: true\n",
	} {
		if mustParse(t, different).Fingerprint() == want {
			t.Errorf("the fingerprint is the same for\n%s", different)
		}
	}
}

func TestHours(t *testing.T) {
	for _, c := range []struct{ hours, zone, now, wait string }{
		{"02:00-06:00", "Asia/Shanghai", "2026-01-01T18:00:00Z", "0s"},
		{"02:00-06:00", "Asia/Shanghai", "2026-01-01T17:59:30Z", "30s"},
		{"02:00-06:00", "Asia/Shanghai", "2026-01-01T22:00:00Z", "20h"},
		{"22:00 - 5:30", "UTC", "2026-01-01T05:29:59Z", "0s"},
		{"22:00-24:00", "UTC", "2026-01-01T00:00:00Z", "22h"},
		{"02:30-04:00", "Europe/Berlin", "2026-03-29T00:45:00Z", "15m"}, // That night has no 02:30.
	} {
		hours := mustParse(t, valid+fmt.Sprintf("    copy: {hours: %q, time_zone: %s}\n", c.hours, c.zone)).Pipelines[0].Copy.Hours
		now, _ := time.Parse(time.RFC3339, c.now)
		if want, _ := time.ParseDuration(c.wait); hours.Wait(now) != want {
			t.Errorf("%+v: got %v", c, hours.Wait(now))
		}
	}
	if wait := (Hours{}).Wait(time.Now()); wait != 0 {
		t.Errorf("without hours the wait is %v", wait)
	}
}
