package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

// migrations returns a seeded run of ALTERs, each with a write that uses its result.
func migrations(r *rand.Rand, count int) (script [][]string) {
	types := []string{"INT", "INT NOT NULL", "BIGINT DEFAULT 7", "VARCHAR(30) NOT NULL", "TEXT NOT NULL", "DECIMAL(12,2) DEFAULT 1.5", "SMALLINT NOT NULL DEFAULT 1"}
	columns := []string{"n", "price"}
	for len(script) < count {
		name, spec := fmt.Sprint("c", r.IntN(4)), types[r.IntN(len(types))]
		i := r.IntN(len(columns))
		old, isNew := columns[i], !slices.Contains(columns, name)
		var alter string
		switch kind := r.IntN(8); {
		case kind < 3 && isNew:
			alter, columns = fmt.Sprintf("ADD %s %s AFTER %s", name, spec, old), append(columns, name)
		case kind == 3 && len(columns) > 1:
			alter, columns = "DROP "+old, slices.Delete(columns, i, i+1)
		case kind == 4 && isNew:
			alter, columns[i] = fmt.Sprintf("RENAME COLUMN %s TO %s", old, name), name
		case kind == 5:
			alter = fmt.Sprintf("MODIFY %s %s", old, strings.Replace(spec, "TEXT", "CHAR(30)", 1))
		case kind == 6:
			alter = fmt.Sprintf("ADD KEY k%d (owner, id), ADD CHECK (owner > -%[1]d - 1)", len(script))
		default:
			continue
		}
		script = append(script, []string{"SET sql_mode = ''", "ALTER TABLE t " + alter,
			fmt.Sprintf("UPDATE t SET %s = id %% 1000, owner = owner + 1 WHERE id %% 5 = %d", columns[r.IntN(len(columns))], r.IntN(5)),
			fmt.Sprintf("INSERT t (id, owner) SELECT MAX(id) + 1, %d FROM t", len(script))})
	}
	return script
}

// Each source runs the same migrations at its own pace, the node is killed now and
// then, and every held statement is applied.
func alterAtRandom(t *testing.T, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	e := startEvolution(t, 1+int(seed%3), evolvingTable)
	script, done := migrations(r, 10), make([]int, len(e.sources))
	// catchUp tolerates a pipeline that waits for sources to agree only while they have more to do.
	catchUp := func() {
		mysqltest.Eventually(t, "the pipeline catches up", func() error {
			result := e.node.Run(t, "wait", "p", "--timeout", "1s")
			switch status := e.node.Run(t, "status", "p").Stdout; {
			case result.Code == 0, strings.Contains(status, "every source shard") && slices.Min(done) < slices.Max(done):
				return nil
			case strings.Contains(status, "syncer ddl p apply") && !strings.Contains(status, "target refuses"):
				e.node.Run(t, "ddl", "p", "apply")
			}
			return errors.New(result.String())
		})
	}
	for slices.Min(done) < len(script) {
		i := r.IntN(len(done))
		if done[i] == len(script) || done[i] > slices.Min(done)+2 {
			continue
		}
		t.Logf("source %d: %s", i, script[done[i]][1])
		e.sources[i].Exec(t, script[done[i]]...)
		done[i]++
		switch r.IntN(8) {
		case 0:
			e.node.Kill()
			e.node.Start(t)
		case 1, 2, 3, 4:
			catchUp()
		}
	}
	catchUp()
	e.alike(t)
}

func TestRandomMigrationsOfSeveralSources(t *testing.T) { alterAtRandom(t, 1) }
