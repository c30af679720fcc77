package orders

import (
	"fmt"

	"syncer/internal/testbed"
)

// Pipeline is the name of the pipeline in a Migration's file.
const Pipeline = "reshard"

// A Migration moves one book, by buyer, onto four shard tables in two databases.
type Migration struct {
	From testbed.Table
	// To holds the server of each database, which may be the same one.
	To [2]*testbed.MySQL
}

func shardDatabase(i int) string { return fmt.Sprintf("shop_%d", i) }

// File returns the text of the pipeline file.
func (m Migration) File() string {
	return fmt.Sprintf(`stores:
  old:
    mysql: [%q]
  new:
    mysql: [%q, %q]
    layout:
      %[4]s: {key: user_id, route: mod, shards: 4, name: "%[4]s_{shard}"}
pipelines:
  %[5]s:
    from: old
    to: new
    tables: [%[4]s]
`, m.From.Server.DSN(m.From.Database), m.To[0].DSN(shardDatabase(0)), m.To[1].DSN(shardDatabase(1)), m.From.Name, Pipeline)
}

// Comparison says where the rows must end up.
func (m Migration) Comparison() testbed.Comparison {
	shards := make([]testbed.Table, 4)
	for i := range shards {
		shards[i] = testbed.Table{Server: m.To[i/2], Database: shardDatabase(i / 2), Name: fmt.Sprintf("%s_%d", m.From.Name, i)}
	}
	return testbed.Comparison{Sources: []testbed.Table{m.From}, Shards: shards, Place: testbed.Mod("user_id", len(shards))}
}
