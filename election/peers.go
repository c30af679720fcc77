package election

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

const (
	greetingPath    = "/election/v1/greeting"
	joinPath        = "/election/v1/join"
	greetingTimeout = time.Second
	maxMessage      = 64 << 10
)

// greeting is what a member says of itself, whether or not its Raft runs.
type greeting struct {
	identity        // Cluster is empty while the directory is
	Address  string `json:"-"` // where it answered
	File     string `json:"file"`
	Running  bool   `json:"running"`
	Leading  bool   `json:"leading"`
	Commit   uint64 `json:"commit"`
}

func (c *Cluster) greeting() greeting {
	r := c.raft.Load() // before the identity, which is final once Raft runs
	g := greeting{identity: c.storage.whoAmI(), File: c.config.File}
	g.Node = c.config.ID
	if r != nil {
		g.Running, g.Leading, g.Commit = true, r.State() == raft.Leader, r.CommitIndex()
	}
	return g
}

// takesPart reports whether the member can vote and lead in the cluster.
func (g greeting) takesPart(cluster string) bool {
	return g.Running && !g.Joining && g.Cluster == cluster
}

func (c *Cluster) peerRoutes(forwarded http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", forwarded)
	mux.HandleFunc("POST "+greetingPath, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(c.greeting()) // The caller asks again.
	})
	mux.HandleFunc("POST "+joinPath, func(w http.ResponseWriter, r *http.Request) {
		var request joinRequest
		var reply joinReply
		err := json.NewDecoder(io.LimitReader(r.Body, maxMessage)).Decode(&request)
		if err == nil {
			reply, err = c.letIn(r.Context(), request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // The caller asks again.
	})
	return mux
}

// PeerClient sends requests for http://ADDRESS, a member's address, to the
// handler that the member gave to Run. It is nil for a node without peers.
func (c *Cluster) PeerClient() *http.Client {
	if c.network == nil {
		return nil
	}
	return c.network.client
}

func ask[Reply, Request any](ctx context.Context, client *http.Client, address, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := client.Do(post)
	if err != nil {
		return reply, errors.Unwrap(err) // without the URL, which no user wrote
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxMessage)); err != nil {
		return reply, err
	}
	if response.StatusCode != http.StatusOK {
		return reply, errors.New(strings.TrimSpace(string(body)))
	}
	err = json.Unmarshal(body, &reply)
	return reply, err
}

func (c *Cluster) greet(ctx context.Context, id, address string) (greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	g, err := ask[greeting](ctx, c.network.client, address, greetingPath, struct{}{})
	if err == nil && g.Node != id {
		err = fmt.Errorf("the node there is %q", g.Node)
	}
	g.Address = address
	return g, err
}

// callRoll greets the other members at once, and returns by ID the answers and
// why the rest gave none.
func (c *Cluster) callRoll(ctx context.Context, addresses map[string]string) (map[string]greeting, map[string]error) {
	heard, silent := map[string]greeting{}, map[string]error{}
	var mu sync.Mutex
	var calls sync.WaitGroup
	for id, address := range addresses {
		if id == c.config.ID {
			continue
		}
		calls.Go(func() {
			g, err := c.greet(ctx, id, address)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				silent[id] = err
			} else {
				heard[id] = g
			}
		})
	}
	calls.Wait()
	return heard, silent
}

// watchPeers keeps the roll, ends this member's joining once it has committed
// catchUpTo, and on the leader gives votes to the members that are ready.
func (c *Cluster) watchPeers(ctx context.Context, r *raft.Raft, catchUpTo uint64) {
	for c.storage.whoAmI().Joining {
		if r.CommitIndex() >= catchUpTo {
			if err := c.storage.amend(func(i *identity) { i.Joining = false }); err != nil {
				c.setObstacle(err.Error())
			} else {
				c.setObstacle("")
				c.allowCampaign(r)
			}
		}
		if !wake.After(ctx, brisk/5) {
			return
		}
	}
	for {
		added := c.added.Next()
		heard, _ := c.callRoll(ctx, addressesOf(servers(r)))
		c.noteRoll(heard)
		if c.promoteReady(ctx, heard) {
			continue
		}
		pause := wake.NextBeat(time.Second)
		if r.State() == raft.Leader && len(voters(servers(r))) < len(servers(r)) {
			pause = 2 * brisk
		}
		if !wake.AfterOr(ctx, pause, added) {
			return
		}
	}
}

func (c *Cluster) noteRoll(heard map[string]greeting) {
	c.mu.Lock()
	c.heard = maps.Clone(heard)
	c.mu.Unlock()
	err := c.storage.amend(func(i *identity) {
		for id, g := range heard {
			if g.takesPart(i.Cluster) && g.Commit > 0 { // It is 0 until a restarted member hears a leader.
				i.Held[id] = g.Commit
			}
		}
	})
	if err != nil {
		c.config.Log.Error("record how far the peers are", "error", err)
	}
}
