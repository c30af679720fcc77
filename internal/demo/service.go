package demo

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	service "syncer/examples/orders"
	"syncer/examples/orders/customers"
	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/shardkit"
)

// storefront is the example order service, and its customers.
type storefront struct {
	address string
	crowd   *customers.Crowd
	crowds  int64
	closers []func()
}

// createTables adds the service's other tables to the loaded orders.
func (d *demo) createTables(ctx context.Context) error {
	conn, err := d.servers[0].Admin().Conn(ctx)
	if err != nil {
		return err
	}
	defer testbed.Discard(conn)
	for statement := range strings.SplitSeq("CREATE DATABASE ids; USE shop;"+strings.TrimRight(service.Schema, ";\n"), ";") {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) serve(ctx context.Context) error {
	f, log := &d.front, slog.New(slog.DiscardHandler)
	kit, err := shardkit.Open(ctx, shardkit.Options{File: d.path(fileName), Pipeline: orders.Pipeline, Servers: []string{d.node.URL()}, Log: log})
	if err != nil {
		return err
	}
	f.closers = append(f.closers, kit.Close)
	idsDB, err := sql.Open("mysql", d.servers[0].DSN("ids"))
	if err != nil {
		return err
	}
	f.closers = append(f.closers, func() { _ = idsDB.Close() })
	s, err := service.New(ctx, kit, idsDB)
	if err != nil {
		return err
	}
	f.closers = append(f.closers, func() { _ = s.Close(ctx) })
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s.Handler(log)}
	go func() { _ = server.Serve(listener) }() // Customers report it if it fails.
	f.address, f.closers = "http://"+listener.Addr().String(), append(f.closers, func() { _ = server.Close() })
	d.say("The example order service, built on shardkit, is taking orders and payments.")
	f.open(ctx)
	return nil
}

// open lets in a crowd whose buyers no earlier order has.
func (f *storefront) open(ctx context.Context) {
	f.crowds++
	f.crowd = customers.Start(ctx, customers.Options{Servers: []string{f.address}, Customers: 4, Pause: 20 * time.Millisecond, Regulars: f.crowds * 250_000})
}

// auditCustomers sends the crowd home, and looks for its orders on the old server.
func (d *demo) auditCustomers(ctx context.Context) error {
	crowd := d.front.crowd
	if err := crowd.Stop(); err != nil {
		return fmt.Errorf("a request has failed: %w", err)
	}
	if err := crowd.Audit(ctx, []customers.Table{{DB: d.servers[0].Admin(), Name: d.book.Table.String()}}); err != nil {
		return fmt.Errorf("an order has gone astray: %w", err)
	}
	requests, _ := crowd.Requests()
	d.say("The service answered all %d requests, and %d orders were paid. None is lost, and none was made twice.", requests, len(crowd.Paid()))
	return nil
}

func (f *storefront) close() {
	if f.crowd != nil {
		_ = f.crowd.Stop() // The step that depends on it has reported any failure.
	}
	for _, closer := range slices.Backward(f.closers) {
		closer()
	}
}
