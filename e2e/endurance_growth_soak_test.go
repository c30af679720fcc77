//go:build soak && linux

package e2e

import (
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A gauge is something that must not grow, and its readings, one for each round.
type gauge struct {
	// slack is what it may gain by chance. A leak of one for each fault is more in a full run.
	slack    float64
	readings []float64
}

type gauges map[string]*gauge

func (g gauges) note(name string, slack, reading float64) {
	if g[name] == nil {
		g[name] = &gauge{slack: slack}
	}
	g[name].readings = append(g[name].readings, reading)
}

func (g gauges) read(t *testing.T, d *deployment) {
	const megabyte = 1 << 20
	m := d.atRest(t)
	g.note("goroutines", 10, m.sum(t, "go_goroutines"))
	g.note("open files and sockets", 10, m.sum(t, "process_open_fds"))
	g.note("resident MB", 32, m.sum(t, "process_resident_memory_bytes")/megabyte)
	// The collector sets its goal from what was alive at its last run.
	factor := 1 + m.sum(t, "go_gc_gogc_percent")/100
	g.note("live heap MB", 4, m.sum(t, "go_memstats_next_gc_bytes")/factor/megabyte)

	var largest int64
	for _, member := range d.members {
		largest = max(largest, bytesIn(member.DataDir()))
	}
	g.note("Raft log and snapshots MB", 4, float64(largest)/megabyte) // The log's file grows by doubling.

	indexes, err := d.cluster.Indexes(t.Context(), d.cluster.Prefix+"*")
	if err != nil {
		t.Fatal(err)
	}
	g.note("search indexes", 0, float64(len(indexes)))

	connections, damaged, rows := 0.0, 0.0, map[string]float64{}
	for _, h := range d.hosts {
		connections += number(t, h, "SELECT COUNT(*) FROM performance_schema.processlist WHERE user = 'syncer'")
		for table := range strings.SplitSeq(h.Value(t, "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = '_syncer'"), ",") {
			rows[table] += number(t, h, "SELECT COUNT(*) FROM _syncer."+table)
		}
		damaged += number(t, h, "SELECT COUNT(*) FROM _syncer.kept WHERE damage")
	}
	g.note("MySQL connections", 10, connections)
	g.note("tables in _syncer", 1, float64(len(rows)))
	// Each repair of a row that moved leaves a copy, until the retention of kept rows takes it.
	g.note("kept copies of moved rows", math.Inf(1), rows["kept"]-damaged)
	rows["kept"] = damaged
	for table, count := range rows {
		g.note("rows in _syncer."+table, 20, count)
	}
}

func number(t *testing.T, h host, query string) (n float64) {
	if err := h.QueryRowContext(t.Context(), query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

// bytesIn passes over files that vanish meanwhile, as old snapshots do.
func bytesIn(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// wantNoGrowth cuts the run into sixths. In none may a gauge stay above the most that it showed in the first.
func (g gauges) wantNoGrowth(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(g)) {
		readings := g[name].readings
		part := max(2, len(readings)/6)
		early := slices.Max(readings[:min(part, len(readings))])
		late := slices.Min(readings[max(0, len(readings)-part):])
		t.Logf("%-28s early %6.1f, late %6.1f; all: %.0f", name, early, late, readings)
		for i := part; i+part <= len(readings); i++ {
			if floor := slices.Min(readings[i : i+part]); floor > early+g[name].slack {
				t.Errorf("%s: at most %.1f at first, and at least %.1f in rounds %d to %d", name, early, floor, i+1, i+part)
				break
			}
		}
	}
}
