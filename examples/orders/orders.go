// Package orders is an example: an order service, built on shardkit, that goes on
// serving while its tables move to shards and back.
package orders

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"time"

	"syncer/route"
	"syncer/shardkit"
	"syncer/shardkit/ids"
	"syncer/shardkit/outbox"
	"syncer/shardkit/scatter"
)

// Schema creates the tables in the unsharded database. The pipeline makes the shards.
//
//go:embed schema.sql
var Schema string

// Order is a row of the table orders.
type Order struct {
	ID      int64     `json:"id,string"`
	User    int64     `json:"user_id"`
	Seller  int64     `json:"seller_id"`
	Paid    bool      `json:"paid"`
	Amount  string    `json:"amount"`
	Address string    `json:"address"`
	Created time.Time `json:"created_at"`
}

const (
	selectOrders = "SELECT id, user_id, seller_id, status > 0, amount, address, created_at FROM {orders} "
	pageSize     = 20
)

func list(ctx context.Context, r *shardkit.Reader, where string, args ...any) ([]Order, error) {
	found := []Order{}
	err := r.Query(ctx, func(rows *sql.Rows) error {
		var o Order
		err := rows.Scan(&o.ID, &o.User, &o.Seller, &o.Paid, &o.Amount, &o.Address, &o.Created)
		found = append(found, o)
		return err
	}, selectOrders+where, args...)
	return found, err
}

func one(found []Order, err error) (Order, error) {
	if err != nil || len(found) == 0 {
		return Order{}, cmp.Or(err, sql.ErrNoRows)
	}
	return found[0], nil
}

var payments = outbox.Box[int64]{Table: "outbox", KeyColumn: "user_id"}

// Service takes orders and payments.
type Service struct {
	orders, sales *shardkit.Table
	ids           *ids.Snowflake
}

// New returns a service that leases its worker id from idsDB.
func New(ctx context.Context, kit *shardkit.Kit, idsDB *sql.DB) (s *Service, err error) {
	s = &Service{}
	if s.orders, err = kit.Table("orders"); err != nil {
		return nil, err
	}
	if s.sales, err = kit.Table("sales"); err != nil {
		return nil, err
	}
	if s.ids, err = ids.NewSnowflake(ctx, idsDB, ids.SnowflakeOptions{Name: "orders", GeneBits: s.orders.GeneBits()}); err != nil {
		return nil, err
	}
	return s, nil
}

// Close gives the worker id back.
func (s *Service) Close(ctx context.Context) error { return s.ids.Close(ctx) }

// Place stores a new order, whose id tells its buyer's shard.
func (s *Service) Place(ctx context.Context, o Order) (Order, error) {
	gene, err := s.orders.Gene(route.Int(o.User))
	if err != nil {
		return o, err
	}
	if o.ID, err = s.ids.Next(ctx, gene); err != nil {
		return o, err
	}
	o.Paid, o.Created = false, time.Now().UTC().Truncate(time.Millisecond)
	return o, shardkit.Write(ctx, s.orders.Key(route.Int(o.User)).WithID(o.ID), func(ctx context.Context, tx *shardkit.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO {orders} (id, user_id, seller_id, status, amount, address, created_at, updated_at) VALUES (?, ?, ?, 0, ?, ?, ?, ?)",
			o.ID, o.User, o.Seller, o.Amount, o.Address, o.Created, o.Created)
		return err
	})
}

// Pay marks an order as paid, unless it is. The seller's total is on another shard, so it is told through the outbox.
func (s *Service) Pay(ctx context.Context, user, id int64) (o Order, err error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	err = shardkit.Write(ctx, s.orders.Key(route.Int(user)).WithID(id), func(ctx context.Context, tx *shardkit.Tx) (err error) {
		if o, err = one(list(ctx, &tx.Reader, "WHERE id = ? AND user_id = ? FOR UPDATE", id, user)); err != nil || o.Paid {
			return err
		}
		o.Paid = true
		if _, err := tx.Exec(ctx, "UPDATE {orders} SET status = 1, updated_at = ? WHERE id = ?", now, id); err != nil {
			return err
		}
		payload, err := json.Marshal(payment{o.Seller, o.Amount})
		if err != nil {
			return err
		}
		return payments.Put(ctx, tx, user, outbox.Message{ID: id, Kind: "paid", Payload: string(payload)})
	})
	return o, err
}

var errDegraded = errors.New("a shard that may have the order has not answered")

// Get finds an order by its id alone.
func (s *Service) Get(ctx context.Context, id int64) (Order, error) {
	o, err := shardkit.Read(ctx, s.orders.ID(id), func(ctx context.Context, r *shardkit.Reader) (Order, error) {
		return one(list(ctx, r, "WHERE id = ?", id))
	})
	if !errors.Is(err, route.ErrNoGene) {
		return o, err
	}
	found := shardkit.Scatter(ctx, s.orders, scatter.Limits{}, func(ctx context.Context, r *shardkit.Reader) ([]Order, error) {
		return list(ctx, r, "WHERE id = ?", id)
	})
	if len(found.Rows) == 0 && found.Degraded() {
		return o, errDegraded
	}
	return one(found.Rows, nil)
}

// OfUser returns a buyer's latest orders.
func (s *Service) OfUser(ctx context.Context, user int64) ([]Order, error) {
	return shardkit.Read(ctx, s.orders.Key(route.Int(user)), func(ctx context.Context, r *shardkit.Reader) ([]Order, error) {
		return list(ctx, r, "WHERE user_id = ? ORDER BY id DESC LIMIT ?", user, pageSize)
	})
}

// Page is some of a seller's orders. If it is degraded, a shard's are missing.
type Page struct {
	Orders   []Order `json:"orders"`
	More     bool    `json:"more"`
	Degraded bool    `json:"degraded"`
}

// OfSeller returns a seller's latest orders before an id, from every shard.
func (s *Service) OfSeller(ctx context.Context, seller, before int64) (Page, error) {
	newestFirst := func(a, b Order) int { return cmp.Compare(b.ID, a.ID) }
	page, err := scatter.Paged(scatter.Window{Limit: pageSize}, newestFirst, func(limit int) scatter.Result[Order] {
		return shardkit.Scatter(ctx, s.orders, scatter.Limits{}, func(ctx context.Context, r *shardkit.Reader) ([]Order, error) {
			return list(ctx, r, "WHERE seller_id = ? AND id < ? ORDER BY id DESC LIMIT ?", seller, before, limit)
		})
	})
	return Page{append([]Order{}, page.Rows...), page.More, page.Degraded()}, err
}
