package mysqlconn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"syncer/change"
	"syncer/internal/fault"
)

// candidate is what one of an endpoint's addresses turned out to be.
type candidate struct {
	address  address
	uuid     string
	writable bool
	err      error
}

// Resolve returns the endpoint pinned to whichever of its addresses is the
// writable primary. Without failover addresses there is nothing to ask, and the
// one server may be read-only. An endpoint can be resolved again.
func (e Endpoint) Resolve(ctx context.Context) (Endpoint, error) {
	if len(e.servers) < 2 {
		return e, nil
	}
	candidates := make([]candidate, len(e.servers))
	var asking sync.WaitGroup
	for i, server := range e.servers {
		asking.Go(func() { candidates[i] = e.ask(ctx, server) })
	}
	asking.Wait()
	if err := ctx.Err(); err != nil {
		return e, err
	}
	primary, err := choosePrimary(candidates)
	if err != nil {
		return e, err
	}
	e.address = primary
	return e, nil
}

// Superseded returns a transient error if another of the endpoint's addresses is
// now the primary. Ask it of a server found read-only: after a planned switchover
// a reader's connections stay healthy, and nothing else tells it to move.
func (e Endpoint) Superseded(ctx context.Context) error {
	if primary, err := e.Resolve(ctx); err == nil && primary.address != e.address {
		return fault.Transient(fmt.Errorf("%s has replaced %s as the primary", primary.Addr(), e.Addr()))
	}
	return nil
}

func (e Endpoint) ask(ctx context.Context, server address) candidate {
	e.address = server
	found := candidate{address: server}
	conn, err := e.Dial(ctx)
	if found.err = err; err != nil {
		return found
	}
	defer conn.Close()
	found.err = conn.Query(ctx, []byte("SELECT @@server_uuid, @@read_only"), func(row change.Row) error {
		found.uuid, found.writable = string(row.Value(0)), string(row.Value(1)) == "0"
		return nil
	})
	return found
}

// choosePrimary never picks between two writable servers: following or writing
// to the wrong one would lose rows without a sign.
func choosePrimary(candidates []candidate) (address, error) {
	var primary *candidate
	var reasons []string
	mayPass := false
	for i, c := range candidates {
		mayPass = mayPass || c.err == nil || fault.IsTransient(c.err)
		switch {
		case c.err != nil:
			reasons = append(reasons, c.err.Error())
		case !c.writable:
			reasons = append(reasons, c.address.place+" is read-only")
		case primary == nil:
			primary = &candidates[i]
		case primary.uuid != c.uuid:
			return address{}, fault.Transient(fmt.Errorf(
				"both %s and %s take writes; run SET PERSIST super_read_only = ON on the one that is not the primary",
				primary.address.place, c.address.place))
		}
	}
	switch {
	case primary != nil:
		return primary.address, nil
	case !mayPass:
		return address{}, candidates[0].err
	default:
		return address{}, fault.Transient(errors.New("no writable primary: " + strings.Join(reasons, "; ")))
	}
}
