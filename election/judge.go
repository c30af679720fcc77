package election

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/raft"
)

// candidate is a starting member: its flags and what its directory holds.
type candidate struct {
	id, address string
	peers       map[string]string
	identity    identity
	last        uint64 // 0 for an empty directory
	servers     []raft.Server
}

type step int

const (
	wait   step = iota // greet the peers again
	found              // begin a new cluster
	resume             // trust the directory
	join               // enter through the leader, without a vote
	refuse             // a person must decide
)

type verdict struct {
	step   step
	leader greeting // for join
	reason string   // for wait and refuse
}

func (c candidate) isLone() bool { return len(c.servers) == 1 && !c.identity.Joining }

func (c candidate) isListed() bool { return addressesOf(c.servers)[c.id] == c.address }

// checkDirectory catches a directory that is started with another member's flags.
func (c candidate) checkDirectory() error {
	switch {
	case c.last == 0 || c.isLone():
		return nil
	case c.address == noAddress:
		return errors.New("it belongs to a member of a cluster; give --node, --raft and --peers, or make it a single node with syncer cluster recover")
	case c.identity.Node != c.id:
		return fmt.Errorf("it belongs to member %s, not %s; correct --node or --data", c.identity.Node, c.id)
	}
	return nil
}

// judge decides from the peers' answers what a starting member may do. It keeps
// two rules: no cluster is founded while any peer might hold one, and a member
// that may have forgotten something enters only through a leader.
func (c candidate) judge(heard map[string]greeting) verdict {
	if c.last == 0 {
		return c.judgeEmpty(heard)
	}
	doubt := ""
	switch {
	case c.identity.Joining:
		doubt = "this member has not finished joining"
	case !c.isLone() && !c.isListed():
		doubt = "this member was removed or has a new address"
	}
	electors := voters(c.servers)
	present := 0
	if c.isLone() || slices.Contains(electors, c.id) {
		present++
	}
	for _, id := range slices.Sorted(maps.Keys(heard)) {
		switch g := heard[id]; {
		case g.Cluster == c.identity.Cluster:
			if g.Held[c.id] > c.last {
				doubt = "this data directory is an old copy"
			}
			if slices.Contains(electors, id) {
				present++
			}
		case g.Running:
			return verdict{step: refuse, reason: fmt.Sprintf("it belongs to another cluster than %s at %s does; "+
				"stop whichever of the two is obsolete and start it with an empty directory", id, g.Address)}
		}
	}
	if doubt != "" {
		return throughLeader(heard, doubt+" and needs a leader to let it in")
	}
	// No election could succeed with fewer, and one of them may know better.
	if present < majority(len(electors)) {
		if v := throughLeader(heard, ""); v.step != join {
			return verdict{step: wait, reason: "waiting for a majority of the members"}
		}
	}
	return verdict{step: resume}
}

func (c candidate) judgeEmpty(heard map[string]greeting) verdict {
	if v := throughLeader(heard, ""); v.step == join {
		return v
	}
	for _, g := range heard {
		if g.Cluster != "" {
			return verdict{step: wait, reason: "the data directory is empty and the cluster has no leader to let this member in; " +
				"if a majority is lost for good, see syncer cluster recover"}
		}
	}
	founder := c.id
	for id := range c.peers {
		if _, answered := heard[id]; !answered && id != c.id {
			return verdict{step: wait, reason: "the data directory is empty, and a new cluster is founded only when every peer answers"}
		}
		founder = min(founder, id)
	}
	if founder != c.id {
		return verdict{step: wait, reason: "waiting for " + founder + " to found the cluster"}
	}
	return verdict{step: found}
}

func throughLeader(heard map[string]greeting, otherwise string) verdict {
	for _, g := range heard {
		if g.Leading {
			return verdict{step: join, leader: g}
		}
	}
	return verdict{step: wait, reason: otherwise}
}

func majority(voters int) int { return voters/2 + 1 }

// mayLead is the rule for pipeline files: a member runs the pipelines if its
// file is the one in force, or the one that a majority of the voters have.
// files holds the fingerprint of each voter that takes part.
func mayLead(file, inForce string, files map[string]string, voters int) bool {
	same := 0
	for _, other := range files {
		if other == file {
			same++
		}
	}
	return file == inForce || same >= majority(voters)
}
