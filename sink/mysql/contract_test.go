package mysql

import (
	"encoding/json"
	"strings"
	"testing"

	"syncer/internal/mysqlconn"
	"syncer/internal/testbed/mysqltest"
	"syncer/route"
	"syncer/sink"
	"syncer/sink/sinktest"
)

func TestContract(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Store {
		db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
		db.Exec(t, sinktest.Items.String())
		endpoint, err := mysqlconn.ParseEndpoint(db.DSN, mysqlconn.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return sinktest.Store{
			Refused: strings.Repeat("x", 41),
			Lane: func(t *testing.T) sink.Lane {
				pool := endpoint.Pool()
				lane := NewLane(Config{Pipeline: "p", Name: "p", Endpoint: endpoint, Pool: pool, Shards: map[string][]route.Shard{"items": {{Table: "items"}}}})
				t.Cleanup(func() { lane.Close(); _ = pool.Close() })
				return lane
			},
			Rows: func(t *testing.T) (rows map[int]string) {
				if err := json.Unmarshal([]byte(db.Value(t, "SELECT JSON_OBJECTAGG(id, note) FROM items")), &rows); err != nil {
					t.Fatal(err)
				}
				return rows
			},
		}
	})
}
