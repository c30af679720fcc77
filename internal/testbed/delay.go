package testbed

import (
	"bytes"
	"context"
	"net"
	"time"
)

// Delay adds to the round trip of the connections that are opened from now on, without limiting their throughput.
func (p *Proxy) Delay(roundTrip time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = roundTrip
}

// A delayedConn sends each write a fixed time later, and takes more meanwhile.
type delayedConn struct {
	net.Conn
	delay  time.Duration
	queue  chan parcel
	open   context.Context
	hangUp context.CancelFunc
}

type parcel struct {
	due  time.Time
	data []byte
}

// parcelsInFlight is far more than loopback carries in a few milliseconds.
const parcelsInFlight = 1024

func delayed(conn net.Conn, delay time.Duration) net.Conn {
	if delay == 0 {
		return conn
	}
	c := &delayedConn{Conn: conn, delay: delay, queue: make(chan parcel, parcelsInFlight)}
	c.open, c.hangUp = context.WithCancel(context.Background())
	go c.deliver()
	return c
}

func (c *delayedConn) deliver() {
	defer c.Close()
	for {
		select {
		case p := <-c.queue:
			time.Sleep(time.Until(p.due))
			if _, err := c.Conn.Write(p.data); err != nil {
				return
			}
		case <-c.open.Done():
			return
		}
	}
}

func (c *delayedConn) Write(data []byte) (int, error) {
	select {
	case c.queue <- parcel{time.Now().Add(c.delay), bytes.Clone(data)}:
		return len(data), nil
	case <-c.open.Done():
		return 0, net.ErrClosed
	}
}

// Close loses what is still on its way.
func (c *delayedConn) Close() error {
	c.hangUp()
	return c.Conn.Close()
}
