package election

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	// silence is how long a leader may go unheard. Followers notice after one
	// to three times that.
	silence    = 350 * time.Millisecond
	rpcTimeout = 2 * time.Second
	// brisk paces the loops that wait for a peer.
	brisk = 50 * time.Millisecond
	// noAddress stands in the configuration for a node that does not listen.
	noAddress = "none"
)

func raftConfig(id string, log *slog.Logger) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(id)
	config.HeartbeatTimeout = silence
	config.ElectionTimeout = silence
	config.LeaderLeaseTimeout = silence
	config.CommitTimeout = time.Second         // Only a follower that has just restarted waits for it; see keepBeat.
	config.SnapshotInterval = 10 * time.Second // Each Kafka or search target adds five entries a second.
	config.SnapshotThreshold = 512
	config.TrailingLogs = 512
	config.ShutdownOnRemove = false
	config.NoLegacyTelemetry = true
	config.Logger = raftLogger(log)
	return config
}

func (c *Cluster) address() string {
	if c.network == nil {
		return noAddress
	}
	return c.network.advertised
}

// startRaft starts Raft unable to campaign; allowCampaign lifts that.
func (c *Cluster) startRaft(entry admission) (r *raft.Raft, stop func() error, err error) {
	config := raftConfig(c.config.ID, c.config.Log)
	config.HeartbeatTimeout, config.ElectionTimeout = 1000*time.Hour, 1000*time.Hour

	var transport raft.Transport
	hangUp := func() {}
	if c.network == nil {
		_, transport = raft.NewInmemTransport(noAddress)
	} else {
		transport, hangUp = c.newTransport(config.Logger)
	}
	s := c.storage
	if r, err = raft.NewRaft(config, c.fsm, s.bolt, s.bolt, s.snapshots, transport); err != nil {
		hangUp()
		return nil, nil, fmt.Errorf("start Raft in %s: %w", c.config.Dir, err)
	}
	r.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		if change, ok := o.Data.(raft.LeaderObservation); ok {
			if change.LeaderID != "" {
				c.config.Log.Info("leader elected", "leader", change.LeaderID)
			} else if r.State() != raft.Shutdown {
				c.config.Log.Info("no leader")
			}
			c.changes.Raise()
		}
		return false
	}))
	c.raft.Store(r)
	stop = func() error {
		stopped := r.Shutdown()
		hangUp()
		return stopped.Error()
	}
	if entry.catchUpTo == 0 {
		c.allowCampaign(r)
	}
	return r, stop, nil
}

// allowCampaign sets the real timeouts. Raft looks for its leader at once when
// they shrink, so a lone voter leads without sitting out a timeout.
func (c *Cluster) allowCampaign(r *raft.Raft) { c.setTimeouts(r, silence) }

func (c *Cluster) setTimeouts(r *raft.Raft, timeout time.Duration) {
	config := r.ReloadableConfig()
	config.HeartbeatTimeout, config.ElectionTimeout = timeout, timeout
	if err := r.ReloadConfig(config); err != nil {
		c.config.Log.Error("set the election timeouts", "error", err)
	}
}

func raftLogger(log *slog.Logger) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(&logSink{log: log, shown: map[string]time.Time{}})
	return logger
}

// logSink passes Raft's log on at debug level. Its errors repeat several times
// a second while a peer is down, so each is a warning once a minute.
type logSink struct {
	log   *slog.Logger
	mu    sync.Mutex
	shown map[string]time.Time
}

func (s *logSink) Accept(_ string, from hclog.Level, message string, args ...any) {
	level := slog.LevelDebug
	routine := slices.Contains(args, any(raft.ErrLogNotFound)) // Raft sends a snapshot instead.
	s.mu.Lock()
	if from >= hclog.Error && !routine && time.Since(s.shown[message]) > time.Minute {
		level, s.shown[message] = slog.LevelWarn, time.Now()
	}
	s.mu.Unlock()
	if !s.log.Enabled(context.Background(), level) {
		return
	}
	texts := make([]any, len(args))
	for i, arg := range args {
		texts[i] = fmt.Sprint(arg)
	}
	s.log.Log(context.Background(), level, "raft: "+message, texts...)
}
