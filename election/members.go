package election

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// Member is one node of the cluster as this one sees it.
type Member struct {
	ID        string
	Address   string // empty for a node without peers
	Voter     bool
	Reachable bool   // it took part at the latest roll call, at most about two seconds ago
	File      string // fingerprint of its pipeline file, if reachable
}

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckID reports whether id can name a member.
func CheckID(id string) error {
	if !validID.MatchString(id) {
		return fmt.Errorf("%q cannot name a node; use up to 63 letters, digits, dots, dashes and underscores", id)
	}
	return nil
}

// CheckAddress reports whether a peer could be reached at address.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 16)
	if err != nil || host == "" || net.ParseIP(host).IsUnspecified() || number == 0 || strconv.FormatUint(number, 10) != port {
		return fmt.Errorf("%q is not an address at which a peer can be reached; use HOST:PORT", address)
	}
	return nil
}

// Leader returns the ID and address of the leader, or a zero Member.
func (c *Cluster) Leader() Member {
	r := c.raft.Load()
	if r == nil {
		return Member{}
	}
	address, id := r.LeaderWithID()
	return Member{ID: string(id), Address: string(address)}
}

// Obstacle says why this member takes no part or may not lead, if that is so.
func (c *Cluster) Obstacle() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.obstacle
}

// Members lists the members in order of ID; none until this one is admitted.
func (c *Cluster) Members() []Member {
	r := c.raft.Load()
	if r == nil {
		return nil
	}
	c.mu.Lock()
	heard := c.heard
	c.mu.Unlock()
	self := c.greeting()
	var members []Member
	for _, s := range servers(r) {
		m := Member{ID: string(s.ID), Voter: s.Suffrage == raft.Voter}
		if s.Address != noAddress {
			m.Address = string(s.Address)
		}
		g := heard[m.ID]
		if m.ID == c.config.ID {
			g = self
		}
		if g.takesPart(self.Cluster) {
			m.Reachable, m.File = true, g.File
		}
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
	return members
}

// Add makes a running node a member, and returns once it has caught up and votes.
func (c *Cluster) Add(ctx context.Context, action Action, id, address string) error {
	r, err := c.addWithoutVote(ctx, action, id, address)
	if err != nil {
		return err
	}
	for !slices.Contains(voters(servers(r)), id) {
		if !wake.After(ctx, brisk) {
			return fmt.Errorf("%w: %s is added, and gets its vote when it has caught up", ctx.Err(), id)
		}
	}
	return nil
}

func (c *Cluster) addWithoutVote(ctx context.Context, action Action, id, address string) (*raft.Raft, error) {
	c.membership.Lock()
	defer c.membership.Unlock()
	r, err := c.asLeader()
	if err != nil {
		return nil, err
	}
	if c.network == nil {
		return nil, Refusal("this node does not listen for peers; restart it with --node and --raft")
	}
	if known, ok := addressesOf(servers(r))[id]; ok {
		if known != address {
			return nil, refusef("%s is a member at %s; to move it, restart it at its new address", id, known)
		}
		return r, nil
	}
	g, err := c.greet(ctx, id, address)
	if err != nil {
		return nil, refusef("%s does not answer at %s (%s); start it first, with --peers naming this cluster's members", id, address, lastClause(err))
	}
	if g.Cluster != "" && g.Cluster != c.storage.whoAmI().Cluster {
		return nil, refusef("%s belongs to another cluster; start it with an empty data directory and --peers naming this cluster's members", id)
	}
	if _, err := c.Order(ctx, action, &setRemoved{ID: id}); err != nil {
		return nil, err
	}
	defer c.added.Raise()
	return r, await(ctx, r.AddNonvoter(raft.ServerID(id), raft.ServerAddress(address), 0, rpcTimeout))
}

// Remove takes a member out, unless the rest could then not elect a leader.
// It stays out, whatever the others' flags say, until Add names it.
func (c *Cluster) Remove(ctx context.Context, action Action, id string) error {
	c.membership.Lock()
	defer c.membership.Unlock()
	r, err := c.asLeader()
	if err != nil {
		return err
	}
	if _, ok := addressesOf(servers(r))[id]; !ok {
		return refusef("%s is not a member", id)
	}
	remaining := slices.DeleteFunc(voters(servers(r)), func(voter string) bool { return voter == id })
	present := c.votersFiles(ctx, r)
	delete(present, id)
	if len(present) < majority(len(remaining)) {
		return refusef("without %s only %d of %d voters would be reachable; add a member or remove the unreachable ones first", id, len(present), len(remaining))
	}
	if _, err := c.Order(ctx, action, &setRemoved{ID: id, Removed: true}); err != nil {
		return err
	}
	return await(ctx, r.RemoveServer(raft.ServerID(id), 0, rpcTimeout))
}

// promoteReady gives a vote to one member that has caught up, if this one leads.
func (c *Cluster) promoteReady(ctx context.Context, heard map[string]greeting) (promoted bool) {
	c.membership.Lock()
	defer c.membership.Unlock()
	r, err := c.asLeader()
	if err != nil {
		return false
	}
	cluster := c.storage.whoAmI().Cluster
	for _, s := range servers(r) {
		if s.Suffrage == raft.Voter || !heard[string(s.ID)].takesPart(cluster) {
			continue
		}
		// The roll may be older than the member's latest start.
		if g, err := c.greet(ctx, string(s.ID), string(s.Address)); err != nil || !g.takesPart(cluster) {
			continue
		}
		if await(ctx, r.AddVoter(s.ID, s.Address, 0, rpcTimeout)) == nil {
			c.config.Log.Info("member has a vote", "member", s.ID)
			return true
		}
	}
	return false
}

func servers(r *raft.Raft) []raft.Server { return r.GetConfiguration().Configuration().Servers }

func addressesOf(servers []raft.Server) map[string]string {
	addresses := make(map[string]string, len(servers))
	for _, s := range servers {
		addresses[string(s.ID)] = string(s.Address)
	}
	return addresses
}

func voters(servers []raft.Server) []string {
	var ids []string
	for _, s := range servers {
		if s.Suffrage == raft.Voter {
			ids = append(ids, string(s.ID))
		}
	}
	return ids
}
