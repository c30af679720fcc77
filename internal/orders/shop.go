package orders

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"syncer/internal/testbed"
)

// ErrFenced is the number of the error that a closed fence raises, as the manual gives it.
const ErrFenced = 50001

// firstShopID is above the ids of every Book.
const firstShopID = 1_000_000_000_000

// A Store is the shard tables of orders, by the remainder of the buyer.
type Store []testbed.Table

// A Shop is an application that writes to whichever of two stores will take it, and
// remembers all that was acknowledged. Nobody tells it of a switch: when one store
// refuses it tries the other, so it would find any moment at which both are open.
type Shop struct {
	stores [2]Store
	clerks []*clerk
	stop   context.CancelFunc
	group  errgroup.Group

	mu      sync.Mutex
	written [2]int64
	longest time.Duration
}

// clerk is one writer, with orders of its own. The first is root and the others
// have an account that may only write the orders.
type clerk struct {
	pools  map[*testbed.MySQL]*sql.DB
	random *rand.Rand
	linger time.Duration // for which it keeps each transaction open
	store  int
	lastID int64

	live    []int64
	amounts map[int64]int // of live orders
	unsure  map[int64]bool
}

// OpenShop starts four clerks, who rest for pace between writes. One keeps each of
// its transactions open for linger.
func OpenShop(ctx context.Context, stores [2]Store, pace, linger time.Duration) (*Shop, error) {
	running, stop := context.WithCancel(ctx)
	s := &Shop{stores: stores, stop: stop}
	for i := range int64(connections) {
		c := &clerk{pools: map[*testbed.MySQL]*sql.DB{}, random: rand.New(rand.NewPCG(1, uint64(i))),
			lastID: firstShopID * (i + 1), amounts: map[int64]int{}, unsure: map[int64]bool{}}
		s.clerks = append(s.clerks, c)
		if err := c.connect(ctx, stores, i == 0); err != nil {
			return nil, errors.Join(err, s.Stop())
		}
	}
	s.clerks[1].linger = linger
	for _, c := range s.clerks {
		s.group.Go(func() error {
			for ; running.Err() == nil; time.Sleep(pace) {
				if err := s.serve(ctx, running, c); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return s, nil
}

func (c *clerk) connect(ctx context.Context, stores [2]Store, asRoot bool) (err error) {
	granted, user := map[testbed.Table]bool{}, "clerk"
	if asRoot {
		user = "root"
	}
	for _, table := range append(stores[0][:len(stores[0]):len(stores[0])], stores[1]...) {
		if table.Name = ""; granted[table] {
			continue
		}
		granted[table] = true
		for _, statement := range []string{"CREATE USER IF NOT EXISTS clerk", "GRANT SELECT, INSERT, UPDATE, DELETE ON `" + table.Database + "`.* TO clerk"} {
			if _, err := table.Server.Admin().ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		if c.pools[table.Server] == nil {
			if c.pools[table.Server], err = sql.Open("mysql", user+"@tcp("+table.Server.Addr()+")/"); err != nil {
				return err
			}
		}
	}
	return nil
}

// serve makes one write, unless the shop closes first. A statement under way is never cancelled.
func (s *Shop) serve(ctx, running context.Context, c *clerk) error {
	id, statement, done := c.choose()
	for began := time.Now(); running.Err() == nil; time.Sleep(time.Millisecond) {
		store := s.stores[c.store]
		table := store[id%int64(len(store))]
		written, sent, err := c.write(ctx, table, fmt.Sprintf(statement, table))
		refusal, answered := errors.AsType[*mysql.MySQLError](err)
		const deadlock, shutdown = 1213, 1053
		answered = answered && refusal.Number != shutdown // That says nothing of the outcome.
		switch {
		case written:
			done()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.written[c.store]++
			s.longest = max(s.longest, time.Since(began))
			return nil
		case answered && refusal.Number != ErrFenced && refusal.Number != deadlock:
			return fmt.Errorf("write order %d to %s: %w", id, table, err)
		case sent && !answered:
			c.unsure[id] = true
			done()
			return nil
		}
		c.store = 1 - c.store
	}
	return nil
}

// choose returns a statement for a table, and what to note once it is acknowledged.
// An order's buyer is its id. Doing any of them twice or never shows in the end.
func (c *clerk) choose() (id int64, statement string, done func()) {
	if len(c.live) > 0 {
		// The newest orders are those that a switch could leave behind.
		i := len(c.live) - 1 - c.random.IntN(min(len(c.live), 8))
		switch id, draw := c.live[i], c.random.IntN(8); {
		case c.unsure[id]:
		case draw < 4:
			return id, fmt.Sprintf("UPDATE %%s SET amount = amount + 1 WHERE id = %d", id), func() { c.amounts[id]++ }
		case draw == 4:
			return id, fmt.Sprintf("DELETE FROM %%s WHERE id = %d", id), func() {
				c.live = append(c.live[:i], c.live[i+1:]...)
				delete(c.amounts, id)
			}
		}
	}
	c.lastID++
	id = c.lastID
	return id, fmt.Sprintf("INSERT INTO %%s (id, user_id, seller_id, status, amount, address, created_at, updated_at)"+
		" VALUES (%d, %[1]d, 1, 0, 0, 'the counter', NOW(3), NOW(3))", id), func() { c.live, c.amounts[id] = append(c.live, id), 0 }
}

// write reports whether a row was changed for good, and else whether a COMMIT was sent.
// The passive side may lack the row, and then changes nothing without an error.
func (c *clerk) write(ctx context.Context, table testbed.Table, statement string) (written, sent bool, err error) {
	tx, err := c.pools[table.Server].BeginTx(ctx, nil)
	if err != nil {
		return false, false, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.ExecContext(ctx, statement)
	if err != nil {
		return false, false, err
	}
	if rows, err := result.RowsAffected(); rows != 1 {
		return false, false, err
	}
	time.Sleep(c.linger)
	err = tx.Commit()
	return err == nil, true, err
}

// Written counts the writes that a store, 0 or 1, has acknowledged.
func (s *Shop) Written(store int) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written[store]
}

// Await returns once a store has acknowledged that many more writes.
func (s *Shop) Await(ctx context.Context, store int, writes int64) error {
	for goal := s.Written(store) + writes; s.Written(store) < goal; time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil {
			return errors.Join(fmt.Errorf("the shop cannot write to %s: %w", s.stores[store][0], ctx.Err()), s.Stop())
		}
	}
	return nil
}

// Longest returns the most that a write has taken, with all its tries, since the last call.
func (s *Shop) Longest() (longest time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	longest, s.longest = s.longest, 0
	return longest
}

// Stop returns once the last transaction has ended, with the first failure if there was one.
func (s *Shop) Stop() error {
	s.stop()
	err := s.group.Wait()
	for _, c := range s.clerks {
		for _, pool := range c.pools {
			_ = pool.Close()
		}
	}
	return err
}
