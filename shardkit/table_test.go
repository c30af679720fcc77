package shardkit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/reads"
	"syncer/route"
)

func writeFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "pipelines.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// offline returns the orders of a kit that connects to nothing.
func offline(t testing.TB) *Table {
	k, err := newKit(Options{Pipeline: "p", File: writeFile(t, `
stores:
  old: {mysql: ["u@tcp(old.invalid)/shop"]}
  new:
    mysql: ["u@tcp(new.invalid)/shop_0", "u@tcp(new.invalid)/shop_1"]
    layout:
      orders:  {key: user_id, route: hash, hash: xxhash, shards: 1024, gene: {column: id, from: 5000}}
      items:   {key: user_id, route: hash, hash: xxhash, shards: 1024}
      sales:   {key: seller_id, route: mod}
      regions: {route: broadcast}
pipelines:
  p: {from: old, to: new, tables: [orders, items, sales, regions]}`)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(k.Close)
	k.view.Store(&view{writer: cutover.To})
	return k.tables["orders"]
}

func TestLibraryLinksNoRaftKafkaOrElasticsearch(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil || !strings.Contains(string(out), "syncer/route\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	banned := regexp.MustCompile(`(?i).*(raft|bolt|sarama|franz|elastic|opensearch|kafkaconn|\.(com|org|io|in)/.*kafka|syncer/(election|sink/kafka|source/kafka|internal/engine)).*`)
	if found := banned.FindAllString(string(out), -1); found != nil {
		t.Errorf("shardkit links %q", found)
	}
}

func TestRoutingAllocatesNothing(t *testing.T) {
	orders := offline(t)
	for name, locate := range map[string]func() At{
		"a number": func() At { return orders.Key(route.Int(1 << 50)) },
		"text":     func() At { return orders.Key(route.String("seller-42")) },
		"an id":    func() At { return orders.ID(1 << 50) },
	} {
		least := 1.0 // Under the race detector a sync.Pool drops some of what it is given.
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() {
				if _, err := locate().Place(); err != nil {
					t.Fatal(err)
				}
			}))
		}
		if least > 0 {
			t.Errorf("routing %s allocates", name)
		}
	}
}

func BenchmarkRoute(b *testing.B) {
	orders := offline(b)
	b.ReportAllocs()
	for user := int64(0); b.Loop(); user++ {
		if _, err := orders.Key(route.Int(user)).Place(); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnIDFindsItsBuyersShardUnderAHash(t *testing.T) {
	orders := offline(t)
	for user := range int64(3000) {
		gene, err := orders.Gene(route.Int(user))
		byKey, _ := orders.Key(route.Int(user)).Place()
		byID, _ := orders.ID((user+5000)<<orders.GeneBits() | int64(gene)).Place()
		if err != nil || byKey != byID || byID.Table == "" {
			t.Fatalf("user %d is in %v and its order in %v: %v", user, byKey, byID, err)
		}
	}
	if _, err := orders.ID(4999).Place(); !errors.Is(err, route.ErrNoGene) {
		t.Errorf("an old id: %v", err)
	}
	for _, at := range []At{orders.Key(), orders.Key(route.Key{})} {
		if place, err := at.Place(); err == nil {
			t.Errorf("no key leads to %v", place)
		}
	}
}

func TestStatementsNameOnlyTablesOfTheSameShard(t *testing.T) {
	at := offline(t).ID(1<<20 | 700)
	const inert = ` '{a}\'{b}' "{c}" ` + "`{d}` /* it's {e} */ 1-2/3 -- {f}\n# {g}\n"
	got, err := at.expand(cutover.To, "{orders}"+inert+"{items},{regions}")
	if want := "`orders_700`" + inert + "`items_700`,`regions`"; err != nil || got != want {
		t.Errorf("got %q, want %q: %v", got, want, err)
	}
	// Refused on the old side too, where it would work until the switch.
	for _, statement := range []string{"{sales}", "{ordrs}"} {
		if got, err := at.expand(cutover.From, statement); err == nil {
			t.Errorf("%s became %s", statement, got)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("SELECT '\\'{' FROM {a} /* ` */ -- \"\n")
	f.Fuzz(func(t *testing.T, statement string) {
		names := 0
		got, _ := expand(statement, func(string) (string, error) { names++; return "t", nil })
		if names == 0 && got != statement || names > strings.Count(statement, "{") {
			t.Fatalf("%q became %q", statement, got)
		}
	})
}

func TestStaleNewsNeverTurnsTheViewBack(t *testing.T) {
	now, half := time.Now(), reads.Routing{Led: true, Level: 3, Percent: 50}
	var v view
	v.hear(half, cutover.From, now)
	v.hear(reads.Routing{Level: 4, Percent: 100}, cutover.From, now.Add(time.Hour))
	if v.reads.Percent != 50 || v.heardAt != now {
		t.Errorf("after a member without a leader: %+v", v)
	}
	v.learn(cutover.To, 2, false)
	v.hear(half, cutover.From, now)
	if v.writer != cutover.To {
		t.Errorf("after a member that missed the switch: %+v", v)
	}
	if v.learn(cutover.From, 3, false); v.writer != cutover.From || v.reads.Active() {
		t.Errorf("after a rollback that only the fences told of: %+v", v)
	}
}

func TestTargetIsLeftAloneWhenItMayBeBehind(t *testing.T) {
	orders := offline(t)
	k, at := orders.kit, orders.Key(route.Int(7))
	sound := view{heardAt: time.Now(), reads: reads.Routing{Setting: reads.Setting{Percent: 100}}}
	for name, spoil := range map[string]func(*view){
		"silence":   func(v *view) { v.heardAt = v.heardAt.Add(-time.Minute) },
		"withheld":  func(v *view) { v.reads.Withheld = []int{at.shard(cutover.To).Database} },
		"switching": func(v *view) { v.switching = true },
		"abandoned": func(v *view) { v.finished = true },
	} {
		v := sound
		if spoil(&v); k.targetServes(&v, at) {
			t.Errorf("%s: the target serves", name)
		}
	}
	before := k.targetServes(&sound, at)
	k.recent.add(at.subject, time.Hour)
	if !before || k.targetServes(&sound, at) || !k.targetServes(&sound, orders.Key(route.Int(8))) {
		t.Error("a write must exempt its key, and only that")
	}
}
