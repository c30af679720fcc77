package ends

import (
	"context"

	"syncer/internal/config"
	"syncer/source"
	mysqlsource "syncer/source/mysql"
)

// Sizes estimates the rows of some tables of a database. One that does not exist has none.
func Sizes(ctx context.Context, db config.Database, tables []string) (map[string]int64, error) {
	endpoint, err := db.Endpoint.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	server := mysqlsource.Server{Endpoint: endpoint, Pool: endpoint.Pool()}
	defer server.Pool.Close()
	places := make([]source.Place, len(tables))
	for i, table := range tables {
		places[i] = source.Place{Database: endpoint.Database(), Table: table}
	}
	estimates, err := server.Estimate(ctx, places)
	rows := make(map[string]int64, len(estimates))
	for place, estimate := range estimates {
		rows[place.Table] = estimate
	}
	return rows, err
}
