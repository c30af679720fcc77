package orders

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

// Action is one kind of transaction.
type Action int

// What an application does to its orders.
const (
	Insert      Action = iota // places a new order
	Update                    // moves an order on
	Delete                    // removes an order
	Revive                    // replaces an order whole, or puts one back that has gone
	ChangeID                  // changes a primary key, to below or above all others
	ChangeBuyer               // changes the shard key
	Touch                     // updates twenty neighbouring orders in one statement
	actions
)

// Mixes are actions in proportion to how often they occur.
var (
	// Lifecycle is a quarter inserts and three quarters updates.
	Lifecycle = []Action{Insert, Update, Update, Update}
	// Everything has every action that a copy could get wrong.
	Everything = []Action{Insert, Insert, Insert, Update, Update, Update, Update, Delete, Revive, ChangeID, ChangeBuyer, Touch}
)

// Traffic describes the writes of an application.
type Traffic struct {
	Mix       []Action
	PerSecond int
	// Spread limits changes to that many of the newest orders. Zero is all of them.
	Spread int64
	// BeforeInsert, if set, is told the id of each new order just before it is sent.
	BeforeInsert func(id int64)
}

// A Writer is an application that is writing to a book.
type Writer struct {
	book    Book
	traffic Traffic
	newest  atomic.Int64 // the highest order number handed out
	counts  [actions]atomic.Int64
	stop    context.CancelFunc
	group   errgroup.Group
}

const connections = 4

// Write starts an application on a freshly loaded book. It runs until Stop.
func (b Book) Write(ctx context.Context, traffic Traffic) *Writer {
	running, stop := context.WithCancel(ctx)
	w := &Writer{book: b, traffic: traffic, stop: stop}
	w.newest.Store(b.Rows)
	// The burst makes up for a late wake-up, so the average rate holds on a busy machine.
	limiter := rate.NewLimiter(rate.Every(time.Second/time.Duration(traffic.PerSecond)), 1+traffic.PerSecond/20)
	for connection := range uint64(connections) {
		random := rand.New(rand.NewPCG(b.Seed, connection))
		w.group.Go(func() error {
			for limiter.Wait(running) == nil {
				// Not under running: a cancelled statement could still commit after Stop had returned.
				if err := w.perform(ctx, traffic.Mix[random.IntN(len(traffic.Mix))], random); err != nil {
					return fmt.Errorf("write to %s: %w", b.Table, err)
				}
			}
			return nil
		})
	}
	return w
}

// Stop returns once the last transaction has ended, with the first failure if there was one.
func (w *Writer) Stop() error {
	w.stop()
	return w.group.Wait()
}

// Count returns how many transactions of the given kinds have changed rows, or of any kind if none is given.
func (w *Writer) Count(kinds ...Action) (total int64) {
	for action := range actions {
		if len(kinds) == 0 || slices.Contains(kinds, action) {
			total += w.counts[action].Load()
		}
	}
	return total
}

func (w *Writer) perform(ctx context.Context, action Action, random *rand.Rand) error {
	result, err := w.book.Table.Server.Admin().ExecContext(ctx, w.statement(action, random))
	const deadlock = 1213
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == deadlock {
		return nil
	}
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if changed > 0 {
		w.counts[action].Add(1)
	}
	return err
}

func (w *Writer) statement(action Action, random *rand.Rand) string {
	const now = "GREATEST(NOW(3), " + opening + ")"
	b := w.book
	newest := max(w.newest.Load(), 1)
	spread := newest
	if w.traffic.Spread > 0 {
		spread = min(w.traffic.Spread, newest)
	}
	n := newest - random.Int64N(spread)

	switch action {
	case Insert:
		n = w.newest.Add(1)
		if w.traffic.BeforeInsert != nil {
			w.traffic.BeforeInsert(b.ID(n))
		}
		return fmt.Sprintf("INSERT INTO %s VALUES (%s)", b.Table, b.values(strconv.FormatInt(n, 10), now))
	case Delete:
		return fmt.Sprintf("DELETE FROM %s WHERE id = %d", b.Table, b.ID(n))
	case Revive:
		// Only loaded orders: a newer number may belong to an insert that is still on its way.
		n = 1 + random.Int64N(max(b.Rows, 1))
		b.Seed = random.Uint64()
		return fmt.Sprintf("REPLACE INTO %s VALUES (%s)", b.Table, b.values(strconv.FormatInt(n, 10), now))
	case ChangeID:
		id := b.ID(w.newest.Add(1))
		if random.IntN(2) == 0 {
			id = -id
		}
		return fmt.Sprintf("UPDATE %s SET id = %d, %s WHERE id = %d", b.Table, id, progress(now), b.ID(n))
	case ChangeBuyer:
		return fmt.Sprintf("UPDATE %s SET user_id = %s, %s WHERE id = %d", b.Table, b.buyer("resale", fmt.Sprint(random.Uint32())), progress(now), b.ID(n))
	case Touch:
		return fmt.Sprintf("UPDATE %s SET %s WHERE id BETWEEN %d AND %d", b.Table, progress(now), b.ID(n), b.ID(n+19))
	default:
		return fmt.Sprintf("UPDATE %s SET %s WHERE id = %d", b.Table, progress(now), b.ID(n))
	}
}
