// Package binlog turns a MySQL server's binary log into blocks of committed
// transactions.
//
// Bytes travel one way: a dump brings events, a parser follows the transaction
// they belong to, package rowimage decodes their rows, and an assembler gathers
// those into blocks. All of it runs on the caller's goroutine in reused memory.
package binlog

import (
	"context"
	"errors"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/position"
	"syncer/source"
)

// Follow delivers, in the server's order, every transaction that is not in from,
// with the row changes of the given shards. It runs until ctx ends, deliver
// fails or there is a fault, before which all complete transactions are
// delivered. It never reconnects: a fault that can pass is marked transient.
//
// Deliver is called as soon as nothing more can be read without waiting, and
// may take as long as it needs.
func Follow(ctx context.Context, endpoint mysqlconn.Endpoint, shards []source.Shard, from position.Set, deliver func(change.Block) error) error {
	err := follow(ctx, endpoint, shards, from, deliver)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func follow(ctx context.Context, endpoint mysqlconn.Endpoint, shards []source.Shard, from position.Set, deliver func(change.Block) error) error {
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	pool := endpoint.Pool() // It connects only if there is text to convert.
	defer pool.Close()

	server := sourceServer{endpoint}
	if err := server.checkHistory(ctx, conn, from); err != nil {
		return err
	}
	charsets, err := readCharsets(ctx, conn, pool)
	if err != nil {
		return err
	}
	foldCase, err := selectValue(ctx, conn, "@@lower_case_table_names")
	if err != nil {
		return err
	}
	if err := dump(ctx, conn, from); err != nil {
		return err
	}

	p := newParser(server.String(), newCatalog(shards, foldCase != "0", charsets), deliver)
	defer p.close()
	err = pump(conn, p)
	if failure := p.out.flush(); failure != nil {
		return failure
	}
	if e, ok := errors.AsType[*mysql.MyError](err); ok && e.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return server.explainRefusal(ctx, e.Message, from)
	}
	return err
}
