// Package customers is load for the example service. Its customers never try a request
// twice, check every answer, and remember what they were promised.
package customers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"syncer/examples/orders"
)

// Options describe a crowd.
type Options struct {
	// Servers are instances of the service. An order is placed with one and paid with the next.
	Servers   []string
	Customers int
	Pause     time.Duration // after each visit
	// Buyers below Regulars are only looked at. Those who order are above.
	Regulars int64
}

const (
	sellers = 7
	buyers  = 1000 // of each customer
)

// Crowd is customers who keep coming until one of them is failed.
type Crowd struct {
	options  Options
	client   *http.Client
	group    *errgroup.Group
	ended    context.Context
	stopping atomic.Bool

	mu       sync.Mutex
	paid     []orders.Order
	requests int
	slowest  time.Duration
}

// Start lets a crowd loose.
func Start(ctx context.Context, o Options) *Crowd {
	c := &Crowd{options: o, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.Customers}}}
	c.group, c.ended = errgroup.WithContext(ctx)
	for customer := range int64(o.Customers) {
		c.group.Go(func() error {
			for visit := 0; !c.stopping.Load(); visit++ {
				if err := c.visit(c.ended, o.Regulars+customer*buyers+rand.Int64N(buyers), visit); err != nil {
					return err
				}
				time.Sleep(o.Pause)
			}
			return nil
		})
	}
	return c
}

func (c *Crowd) visit(ctx context.Context, user int64, turn int) error {
	servers := c.options.Servers
	first, second := servers[turn%len(servers)], servers[(turn+1)%len(servers)]
	seller := rand.Int64N(sellers)
	wish, _ := json.Marshal(orders.Order{User: user, Seller: seller, Amount: fmt.Sprintf("%d.90", rand.IntN(100)), Address: "1 Example Street"})
	order, err := call[orders.Order](ctx, c, wish, "%s/orders", first)
	if err != nil {
		return err
	}
	if found, err := call[orders.Order](ctx, c, nil, "%s/orders/%d", second, order.ID); err != nil || found != order {
		return mismatch(err, found, order)
	}
	order.Paid = true
	if paid, err := call[orders.Order](ctx, c, []byte{}, "%s/users/%d/orders/%d/pay", second, user, order.ID); err != nil || paid != order {
		return mismatch(err, paid, order)
	}
	c.mu.Lock()
	c.paid = append(c.paid, order)
	c.mu.Unlock()
	if own, err := call[[]orders.Order](ctx, c, nil, "%s/users/%d/orders", second, user); err != nil || !slices.Contains(own, order) {
		return mismatch(err, own, order)
	}
	for _, server := range servers {
		if _, err := call[[]orders.Order](ctx, c, nil, "%s/users/%d/orders", server, rand.Int64N(c.options.Regulars)); err != nil {
			return err
		}
	}
	if turn%10 == 0 {
		_, err = call[orders.Page](ctx, c, nil, "%s/sellers/%d/orders", first, seller)
	}
	return err
}

func mismatch[T any](err error, got T, want orders.Order) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("a customer was shown %+v, and not %+v", got, want)
}

// call posts the body, or without one gets.
func call[T any](ctx context.Context, c *Crowd, body []byte, format string, args ...any) (result T, err error) {
	method, began := http.MethodPost, time.Now()
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprintf(format, args...), bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return result, err
	}
	if response.StatusCode != http.StatusOK {
		return result, fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, answer)
	}
	c.mu.Lock()
	c.requests, c.slowest = c.requests+1, max(c.slowest, time.Since(began))
	c.mu.Unlock()
	return result, json.Unmarshal(answer, &result)
}

// Paid returns the orders that were placed and paid so far. The caller must not change them.
func (c *Crowd) Paid() []orders.Order {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.paid)
}

// Requests counts the requests so far, and says how long the slowest since the last call took.
func (c *Crowd) Requests() (count int, slowest time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	slowest, c.slowest = c.slowest, 0
	return c.requests, slowest
}

// Await returns once that many more orders are paid, or a customer has been failed.
func (c *Crowd) Await(ctx context.Context, more int) error {
	for goal := len(c.Paid()) + more; len(c.Paid()) < goal; {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for orders: %w", ctx.Err())
		case <-c.ended.Done():
			return context.Cause(c.ended)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Stop lets the visits under way end, and returns the first failure.
func (c *Crowd) Stop() error {
	c.stopping.Store(true)
	defer c.client.CloseIdleConnections()
	return c.group.Wait()
}
