package main

import (
	"context"
	"database/sql"
	"fmt"

	"golang.org/x/sync/errgroup"

	"syncer/internal/testbed"
)

// A script is SQL for two connections. Each step begins when both have ended the one before.
type script []step

// A step holds each connection's requests, in order.
type step [2][]string

// halves gives each connection half of the requests.
func halves[T any](requests []T) [2][]T {
	middle := (len(requests) + 1) / 2
	return [2][]T{requests[:middle], requests[middle:]}
}

// A way leads to a server: it is the server itself, or a proxy.
type way interface{ DSN(database string) string }

// unlogged keeps a script out of the binlog.
const unlogged = "&sql_log_bin=0"

// run takes session variables in the form of a DSN's further parameters.
func (s script) run(ctx context.Context, server way, variables string) error {
	pool, err := sql.Open("mysql", server.DSN("")+"?multiStatements=true"+variables)
	if err != nil {
		return err
	}
	defer pool.Close()
	for _, step := range s {
		var connections errgroup.Group
		for _, requests := range step {
			connections.Go(func() error {
				for _, request := range requests {
					if _, err := pool.ExecContext(ctx, request); err != nil {
						return fmt.Errorf("%.100q: %w", request, err)
					}
				}
				return nil
			})
		}
		if err := connections.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// texts returns the values of a query of one column.
func texts(ctx context.Context, server *testbed.MySQL, query string) (values []string, err error) {
	err = scan(ctx, server, query, func(r row) error {
		values = append(values, string(r.values[0]))
		return nil
	})
	return values, err
}
