package election

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// newTransport opens the port to Raft. hangUp ends every outgoing call, so that
// a frozen peer does not hold up a shutdown.
func (c *Cluster) newTransport(logger hclog.Logger) (_ raft.Transport, hangUp func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cluster := c.storage.whoAmI().Cluster
	streams := &streamLayer{inbox: c.network.admitRaft(cluster), dial: func(address string) (net.Conn, error) {
		conn, err := c.network.dial(ctx, address, kindRaft, cluster)
		if err != nil {
			return nil, err
		}
		return wake.Tie(ctx, conn), nil
	}}
	plain := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: streams, MaxPool: 3, MaxRPCsInFlight: 1, Timeout: rpcTimeout, Logger: logger,
	})
	return patientTransport{plain, c, logger}, cancel
}

type streamLayer struct {
	*inbox
	dial func(address string) (net.Conn, error)
}

func (s *streamLayer) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return s.dial(string(address))
}

// patientTransport keeps offering entries and heartbeats to a peer that is down. Left
// to itself Raft backs off for up to ten seconds, and in that time a member that has
// come back can neither complete a quorum nor take over.
type patientTransport struct {
	*raft.NetworkTransport
	cluster *Cluster
	log     hclog.Logger
}

func (t patientTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	for {
		err := t.NetworkTransport.AppendEntries(id, address, request, response)
		if err == nil {
			return nil
		}
		t.log.Error("failed to reach a member", "member", id, "address", address, "error", err)
		time.Sleep(brisk)
		r, lost := t.cluster.asLeader()
		if lost != nil || r.CurrentTerm() != request.Term ||
			!slices.ContainsFunc(servers(r), func(s raft.Server) bool { return s.ID == id && s.Address == address }) {
			return err
		}
	}
}
