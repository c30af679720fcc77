//go:build soak && linux

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

// A gauge is something that must not grow, and its readings, one for each round.
type gauge struct {
	// slack is what it may gain by chance. A leak of one for each fault is more in a full run.
	slack    float64
	readings []float64
}

const megabyte = 1 << 20

type gauges map[string]*gauge

func (g gauges) note(name string, slack, reading float64) {
	if g[name] == nil {
		g[name] = &gauge{slack: slack}
	}
	g[name].readings = append(g[name].readings, reading)
}

func (g gauges) read(t *testing.T, d *deployment) {
	m := d.atRest(t)
	g.note("goroutines", 10, m.sum(t, "go_goroutines"))
	g.note("open files and sockets", 10, m.sum(t, "process_open_fds"))
	g.note("resident MB", 20, m.sum(t, "process_resident_memory_bytes")/megabyte)
	g.note("live heap MB", 4, liveHeap(t, d.veteran)/megabyte) // Buffers keep the size of their last backlog.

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

	connections, rows := 0.0, map[string]float64{}
	for _, h := range d.hosts {
		connections += number(t, h, "SELECT COUNT(*) FROM performance_schema.processlist WHERE user = 'syncer'")
		for table := range strings.SplitSeq(h.Value(t, "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = '_syncer'"), ",") {
			rows[table] += number(t, h, "SELECT COUNT(*) FROM _syncer."+table)
		}
	}
	g.note("MySQL connections", 10, connections)
	g.note("tables in _syncer", 1, float64(len(rows)))
	for table, count := range rows {
		g.note("rows in _syncer."+table, 20, count)
	}
}

// liveHeap scrapes until the garbage of that has had the member collect three times: once to end
// a collection that began under load, and twice to empty the pools. The collector sets its goal from what is left.
func liveHeap(t *testing.T, of *member) float64 {
	const collections = "go_gc_duration_seconds_count"
	m := scrape(t, of.Node)
	for wanted := m.sum(t, collections) + 3; m.sum(t, collections) < wanted; {
		m = scrape(t, of.Node)
	}
	return m.sum(t, "go_memstats_next_gc_bytes") / (1 + m.sum(t, "go_gc_gogc_percent")/100)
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

// wantNoGrowth cuts the run into sixths, and prints each gauge's median in each. No median
// may exceed that of the first by more than the slack.
func (g gauges) wantNoGrowth(t *testing.T) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(columns, "median of each sixth\t1\t2\t3\t4\t5\t6\tpeak\tslack\t")
	for _, name := range slices.Sorted(maps.Keys(g)) {
		readings, medians := g[name].readings, g[name].medians(6)
		fmt.Fprintf(columns, "%s\t", name)
		for _, figure := range append(medians, slices.Max(readings), g[name].slack) {
			fmt.Fprintf(columns, "%.1f\t", figure)
		}
		if fmt.Fprintln(columns); slices.Max(medians) > medians[0]+g[name].slack {
			t.Errorf("%s has grown; round by round: %.1f", name, readings)
		}
	}
	if err := columns.Flush(); err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%s", &table)
}

// medians takes at least three readings for each part, so the parts of a short run overlap.
func (g *gauge) medians(parts int) (medians []float64) {
	size := min(max(3, len(g.readings)/parts), len(g.readings))
	for part := range parts {
		first := part * (len(g.readings) - size) / (parts - 1)
		medians = append(medians, slices.Sorted(slices.Values(g.readings[first : first+size]))[size/2])
	}
	return medians
}
