package election

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	logFile     = "raft.db"
	identityKey = "syncer.identity"
)

// identity is what a data directory knows besides Raft's own records.
type identity struct {
	Node string `json:"node"`
	// Cluster is drawn at founding and at recovery. Members of different
	// clusters exchange no Raft message.
	Cluster string `json:"cluster"`
	// Joining holds from before the first entry is accepted until the member
	// has caught up. A part of the log may show it as the only voter, so it
	// must not campaign meanwhile, even after a restart.
	Joining bool `json:"joining,omitempty"`
	// Held is the commit index that each peer last reported. A peer that comes
	// back with a shorter log was restored from an old copy.
	Held map[string]uint64 `json:"held,omitempty"`
}

// storage is a locked data directory.
type storage struct {
	dir       string
	log       *slog.Logger
	bolt      *raftboltdb.BoltStore
	snapshots raft.SnapshotStore

	mu       sync.Mutex
	identity identity // replaced whole, so copies stay valid
}

func openStorage(dir string, log *slog.Logger) (_ *storage, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("data directory %s: %w", dir, err)
		}
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &storage{dir: dir, log: log}
	if s.snapshots, err = raft.NewFileSnapshotStoreWithLogger(dir, 2, raftLogger(log)); err != nil {
		return nil, err
	}
	s.bolt, err = raftboltdb.New(raftboltdb.Options{
		Path:        filepath.Join(dir, logFile),
		BoltOptions: &bbolt.Options{Timeout: time.Second},
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another syncer is using it; stop that one, or give this one its own with --data")
	} else if err != nil {
		return nil, fmt.Errorf("%w; if %s is damaged, start with an empty directory: the targets hold the positions", err, logFile)
	}
	stored, err := s.bolt.Get([]byte(identityKey))
	if err == nil {
		err = json.Unmarshal(stored, &s.identity)
	}
	if err != nil && !errors.Is(err, raftboltdb.ErrKeyNotFound) {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *storage) close() error { return s.bolt.Close() }

func (s *storage) whoAmI() identity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity
}

// amend stores the identity as edit leaves it, if that differs.
func (s *storage) amend(edit func(*identity)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, next := s.identity, s.identity
	next.Held = map[string]uint64{}
	maps.Copy(next.Held, old.Held)
	edit(&next)
	if next.Node == old.Node && next.Cluster == old.Cluster && next.Joining == old.Joining && maps.Equal(next.Held, old.Held) {
		return nil
	}
	data, err := json.Marshal(next)
	if err == nil {
		err = s.bolt.Set([]byte(identityKey), data)
	}
	if err != nil {
		return fmt.Errorf("data directory %s: %w", s.dir, err)
	}
	s.identity = next
	return nil
}

// history returns the last index held and the members as of it.
func (s *storage) history() (last uint64, servers []raft.Server, err error) {
	if last, err = s.bolt.LastIndex(); err != nil {
		return 0, nil, err
	}
	snapshots, err := s.snapshots.List()
	if err != nil {
		return 0, nil, err
	}
	if len(snapshots) > 0 {
		last = max(last, snapshots[0].Index)
	}
	if last == 0 {
		return 0, nil, nil
	}
	_, transport := raft.NewInmemTransport(noAddress)
	members, err := raft.GetConfiguration(raftConfig("reader", s.log), newFSM(func() {}), s.bolt, s.bolt, s.snapshots, transport)
	return last, members.Servers, err
}

func alone(id, address string) raft.Configuration {
	return raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(id), Address: raft.ServerAddress(address)}}}
}

// found makes an empty directory the only member of a new cluster.
func (s *storage) found(id, address string) error {
	if err := s.amend(func(i *identity) { *i = identity{Node: id, Cluster: rand.Text()} }); err != nil {
		return err
	}
	// The entry is stored alone: raft.BootstrapCluster writes a term first, and
	// refuses for good a directory that a crash left with only that.
	first := &raft.Log{Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(alone(id, address))}
	return s.bolt.StoreLog(first)
}

// isolate keeps the state and makes id at address the only member.
func (s *storage) isolate(id, address string) error {
	_, transport := raft.NewInmemTransport(noAddress)
	err := raft.RecoverCluster(raftConfig(id, s.log), newFSM(func() {}), s.bolt, s.bolt, s.snapshots, transport, alone(id, address))
	if err != nil {
		return fmt.Errorf("data directory %s: %w", s.dir, err)
	}
	return nil
}

// Recover turns a stopped member's directory into the only member of a new
// cluster with the same state, and returns its ID. It is the way out of a lost
// quorum; the other members must start again from empty directories.
func Recover(dir string, log *slog.Logger) (id string, err error) {
	if _, err := os.Stat(filepath.Join(dir, logFile)); err != nil {
		return "", fmt.Errorf("%s is not a member's data directory: %w", dir, err)
	}
	s, err := openStorage(dir, log)
	if err != nil {
		return "", err
	}
	defer s.close()
	id = s.whoAmI().Node
	if id == "" {
		return "", fmt.Errorf("%s never belonged to a cluster; recover a member that did", dir)
	}
	// The new name comes first: a lone voter under the old one could overrule
	// the old members.
	if err := s.amend(func(i *identity) { *i = identity{Node: id, Cluster: rand.Text()} }); err != nil {
		return "", err
	}
	return id, s.isolate(id, noAddress)
}
