package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A scenario is a file in testdata/cases, whose README gives the format.
type scenario struct {
	name     string
	headers  map[string]string
	sections map[string]string
}

func readScenario(t *testing.T, path string) scenario {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := scenario{strings.TrimSuffix(filepath.Base(path), ".sql"), map[string]string{}, map[string]string{}}
	section := ""
	for line := range strings.Lines(string(text)) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "-- ")
		key, value, _ := strings.Cut(comment, ": ")
		switch {
		case isComment && slices.Contains([]string{"setup", "live", "fault"}, comment):
			section = comment
		case section != "":
			s.sections[section] += line
		case isComment && slices.Contains([]string{"about", "tables", "expect", "needs", "names"}, key):
			s.headers[key] = value
		default:
			t.Fatalf("%s: %q is not a header", path, line)
		}
	}
	return s
}

// TestCases runs every scenario on every release. SYNCER_CASES names another folder of them.
func TestCases(t *testing.T) {
	folder := cmp.Or(os.Getenv("SYNCER_CASES"), "testdata/cases")
	paths, _ := filepath.Glob(filepath.Join(folder, "*.sql"))
	if len(paths) == 0 {
		t.Fatalf("%s has no scenarios", folder)
	}
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			// Source, target and node agree on no default that could change a value.
			source := mysqltest.Own(t, testbed.Options{Version: version, Flags: []string{"--default-time-zone=+09:30"}})
			target := mysqltest.Own(t, testbed.Options{Version: version, Flags: []string{
				"--default-time-zone=-04:00", "--character-set-server=latin1", "--collation-server=latin1_bin",
				"--sql-mode=TRADITIONAL,ANSI_QUOTES,NO_BACKSLASH_ESCAPES",
			}})
			// They take turns: one scenario's XA commit could make another copy afresh, and so hide a fault.
			for _, path := range paths {
				if s := readScenario(t, path); version >= s.headers["needs"] {
					t.Run(s.name, func(t *testing.T) { s.run(t, mysqltest.NewDB(t, source), target) })
				}
			}
		})
	}
}

func (s scenario) run(t *testing.T, source *mysqltest.DB, target *testbed.MySQL) {
	source.Exec(t, s.sections["setup"])
	move := s.newMove(t, source, target)
	switch expect := s.headers["expect"]; expect {
	case "same":
		node := move.start(t)
		source.Exec(t, s.sections["live"])
		node.Wait(t, "move")
		move.wantRows(t, move.expect(t), "after the stream")
		move.wantColumns(t)
		node.Kill()

		again := s.newMove(t, source, target)
		again.newNode(t).Once(t).Want(t, 0)
		again.wantRows(t, again.expect(t), "after a copy")
		again.wantColumns(t)
	case "stop":
		node := move.start(t)
		fault, separate := s.sections["fault"]
		if separate {
			source.Exec(t, s.sections["live"])
		} else {
			fault = s.sections["live"]
		}
		before := move.expect(t)
		source.Exec(t, fault)
		s.wantNamed(t, node.AwaitState(t, "move", "stopped").Error)
		move.wantRows(t, before, "after the stop")

		node.Kill()
		node.Once(t).Want(t, 1)
		move.wantRows(t, before, "after a restart")
	case "refuse":
		s.wantNamed(t, syncertest.Run(t, "check", move.file).Want(t, 1).Stdout)
		move.newNode(t).Once(t).Want(t, 1)
		for _, db := range move.targets {
			if db.PingContext(t.Context()) == nil {
				t.Errorf("%s was created", db.Name)
			}
		}
	default:
		t.Fatalf("%q is not an expectation", expect)
	}
}

func (s scenario) wantNamed(t *testing.T, message string) {
	t.Log(message)
	if !strings.Contains(message, "fix: ") || strings.Count(message, "; fix: ") > 1 {
		t.Error("the message does not give one way forward")
	}
	for name := range strings.SplitSeq(s.headers["names"], ", ") {
		if !strings.Contains(message, name) {
			t.Errorf("the message does not name %q", name)
		}
	}
}

// A scenarioMove is a pipeline from a scenario's tables to four shards in two new databases.
type scenarioMove struct {
	file        string
	store       string   // the target's entry in file
	tables      []string // as file lists them
	targets     [2]*mysqltest.DB
	comparisons []testbed.Comparison
}

func (s scenario) newMove(t *testing.T, source *mysqltest.DB, target *testbed.MySQL) scenarioMove {
	const shards = 4
	m := scenarioMove{targets: [2]*mysqltest.DB{mysqltest.AbsentDB(t, target), mysqltest.AbsentDB(t, target)}}
	var layout []string
	for entry := range strings.FieldsSeq(s.headers["tables"]) {
		table, key, _ := strings.Cut(entry, "=")
		c := testbed.Comparison{Sources: source.Tables(table), Place: testbed.Mod(key, shards)}
		route := "route: mod"
		if source.Value(t, fmt.Sprintf(`SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE()
			AND table_name = '%s' AND column_name = '%s' AND data_type LIKE '%%int'`, table, key)) == "0" {
			route = "route: hash, hash: xxhash"
			c.Place = func(row testbed.Row) int { return int(xxhash.Sum64String(row.Text(key)) % shards) }
		}
		for shard := range shards {
			c.Shards = append(c.Shards, m.targets[shard/2].Table(fmt.Sprintf("%s_%d", table, shard)))
		}
		m.comparisons = append(m.comparisons, c)
		m.tables = append(m.tables, fmt.Sprintf("%q", table))
		layout = append(layout, fmt.Sprintf("%q: {key: %q, %s, shards: %d}", table, key, route, shards))
	}
	m.store = fmt.Sprintf("{mysql: [%q, %q], layout: {%s}}", m.targets[0].DSN, m.targets[1].DSN, strings.Join(layout, ", "))
	m.file = syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: %s
pipelines:
  move: {from: old, to: new, tables: [%s]}
`, source.DSN, m.store, strings.Join(m.tables, ", "))
	return m
}

func (m scenarioMove) newNode(t *testing.T) *syncertest.Node {
	node := syncertest.NewNode(t, m.file)
	node.Env = []string{"TZ=America/St_Johns"}
	return node
}

// start returns a node that has finished copying.
func (m scenarioMove) start(t *testing.T) *syncertest.Node {
	node := m.newNode(t)
	node.Start(t)
	node.Wait(t, "move")
	return node
}

// expect reads the source as it is now.
func (m scenarioMove) expect(t *testing.T) (expectations []*testbed.Expectation) {
	for _, c := range m.comparisons {
		e, err := c.Expect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		expectations = append(expectations, e)
	}
	return expectations
}

func (m scenarioMove) wantRows(t *testing.T, expectations []*testbed.Expectation, when string) {
	t.Helper()
	for _, e := range expectations {
		if err := e.Check(t.Context()); err != nil {
			t.Errorf("%s: %v", when, err)
		}
	}
}

func (m scenarioMove) wantColumns(t *testing.T) {
	t.Helper()
	columns := func(table testbed.Table) (list string) {
		err := table.Server.Admin().QueryRowContext(t.Context(), `SELECT /*+ SET_VAR(group_concat_max_len = 1000000) */
			GROUP_CONCAT(CONCAT_WS(' ', column_name, column_type, collation_name, is_nullable, generation_expression) ORDER BY ordinal_position)
			FROM information_schema.columns WHERE table_schema = '`+table.Database+`' AND table_name = '`+table.Name+`'`).Scan(&list)
		if err != nil {
			t.Fatal(err)
		}
		return list
	}
	for _, c := range m.comparisons {
		want := columns(c.Sources[0])
		for _, shard := range c.Shards {
			if got := columns(shard); got != want {
				t.Errorf("%s has the columns\n%s\nwant\n%s", shard, got, want)
			}
		}
	}
}
