package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"syncer/election"
	"syncer/internal/api"
	"syncer/internal/credentials"
)

const (
	defaultData = "syncer-data"
	defaultNode = "local"
)

type runFlags struct {
	data, listen           string
	once                   bool
	node, raft, advertise  string
	peers                  []string
	credentials            string
	cpuProfile, freezeFile string
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", defaultData, "`directory` for this node's state")
	flags.StringVar(&f.listen, "listen", defaultListen, "`address` of the API and the metrics")
	flags.BoolVar(&f.once, "once", false, "exit when every pipeline has reached what its origin held at the start")
	flags.StringVar(&f.node, "node", "", "this member's `ID`")
	flags.StringVar(&f.raft, "raft", "", "`address` on which to listen for the other members")
	flags.StringVar(&f.advertise, "advertise", "", "`address` at which they reach this one (default: its entry in --peers, or --raft)")
	flags.StringSliceVar(&f.peers, "peers", nil, "the members, as `ID=ADDR,…`")
	flags.StringVar(&f.credentials, "credentials", "", "the members' `directory` from syncer credentials; needed beyond loopback")
	flags.StringVar(&f.cpuProfile, "cpu-profile", os.Getenv("SYNCER_CPU_PROFILE"), "write a CPU profile to this `file`")
	flags.Lookup("cpu-profile").Hidden = true
	flags.StringVar(&f.freezeFile, "freeze-at", "", "for drills: stop the process before the step of a switch that this `file` names")
	flags.Lookup("freeze-at").Hidden = true
}

// member checks the flags against each other, and returns what they say of the
// cluster and the credentials, if any.
func (f *runFlags) member() (election.Config, *credentials.Credentials, error) {
	config := election.Config{ID: cmp.Or(f.node, defaultNode), Dir: f.data, Listen: f.raft, Peers: map[string]string{}}
	problems := []error{election.CheckID(config.ID)}
	complain := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }

	exposed := map[string]string{"--listen": f.listen}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		complain("--listen is %q; use HOST:PORT", f.listen)
		delete(exposed, "--listen")
	}
	if f.data == "" {
		complain("--data is empty; name a directory")
	}
	owners := map[string]string{}
	for _, peer := range f.peers {
		id, address, ok := strings.Cut(peer, "=")
		if _, repeated := config.Peers[id]; !ok {
			complain("--peers has %q; use ID=HOST:PORT", peer)
		} else if err := cmp.Or(election.CheckID(id), election.CheckAddress(address)); err != nil {
			complain("--peers: %w", err)
		} else if repeated || owners[address] != "" {
			complain("--peers names %s or its address twice", id)
		} else {
			config.Peers[id], owners[address], exposed["peer "+id] = address, id, address
		}
	}

	switch {
	case f.raft == "" && (len(f.peers) > 0 || f.advertise != ""):
		complain("--peers and --advertise need --raft, the address on which to listen for members")
	case f.raft == "":
	case f.node == "":
		complain("--raft needs --node, this member's ID")
	case f.once:
		complain("--once is for a single node; in a cluster use syncer wait")
	default:
		config.Advertise = cmp.Or(f.advertise, config.Peers[config.ID], f.raft)
		if err := election.CheckAddress(config.Advertise); err != nil {
			complain("%w in --advertise", err)
		} else if owner := owners[config.Advertise]; owner != "" && owner != config.ID {
			complain("--peers gives this member's address to %s; correct --node or --peers", owner)
		}
		exposed["--raft"], exposed["--advertise"] = f.raft, config.Advertise
	}

	if f.credentials == "" {
		if err := checkLoopback(exposed); err != nil {
			problems = append(problems, err)
		}
		return config, nil, errors.Join(problems...)
	}
	loaded, err := credentials.LoadMember(f.credentials)
	if err == nil {
		config.TLS = loaded.PeerTLS()
	}
	return config, loaded, errors.Join(append(problems, err)...)
}

func checkLoopback(addresses map[string]string) error {
	var beyond []string
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		if !api.IsLoopback(addresses[name]) {
			beyond = append(beyond, name+" "+addresses[name])
		}
	}
	if len(beyond) == 0 {
		return nil
	}
	return fmt.Errorf("an address beyond loopback (%s) needs credentials: run syncer credentials DIR once, "+
		"then give every member --credentials DIR/member", strings.Join(beyond, ", "))
}
