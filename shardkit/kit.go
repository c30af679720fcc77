// Package shardkit is the application's half of a migration. Over database/sql it finds
// a key's table from the pipeline file, follows the side that takes writes and the
// share of reads, and turns a switch into a short delay.
//
// Statements name tables as {orders}, and each runs on one shard.
package shardkit

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"syncer/cutover"
	"syncer/internal/config"
	"syncer/internal/wake"
	"syncer/reads"
)

// Options say which migration an application takes part in.
type Options struct {
	File     string // the pipeline file
	Pipeline string // one between two MySQL stores
	// Servers are the URLs of the cluster's members. Without any, reads stay with
	// the writes, and those follow the fences.
	Servers []string
	// Credentials is a directory with an operator's certificate or the token.
	Credentials string
	// Patience is how long a call waits for a side to take writes. Zero is 30 s.
	Patience time.Duration
	// DualWriteInline has Write wait for its dual write, if the pipeline says dual_write.
	DualWriteInline bool
	// MaxConns limits each pool. Zero is 32.
	MaxConns int
	// Tune changes the settings of a session, which begin as UTC with parsed times.
	Tune func(*mysql.Config)
	Log  *slog.Logger // nil is slog.Default()
}

// Kit is safe for concurrent use.
type Kit struct {
	options  Options
	pipeline *config.Pipeline
	sides    [2]side
	tables   map[string]*Table
	cluster  *cluster

	view     atomic.Pointer[view]
	updating sync.Mutex
	changed  wake.Signal
	doubt    chan struct{} // asks for a look at the fences

	recent   *recent
	shadows  chan struct{} // a place for each comparison under way
	duals    [dualWriters]chan dualWrite
	evidence reads.Pending // seen and not yet told to the cluster
	warned   warnings

	life context.Context
	end  context.CancelFunc
	jobs sync.WaitGroup
}

// side is one of the pipeline's stores, with pools by database.
type side struct {
	*config.Store
	pools, dualPools []*sql.DB
}

// Open reads the file and learns which side takes writes, from the cluster or else
// from the fences. It fails rather than guess.
func Open(ctx context.Context, o Options) (*Kit, error) {
	o.Patience, o.MaxConns, o.Log = cmp.Or(o.Patience, 30*time.Second), cmp.Or(o.MaxConns, 32), cmp.Or(o.Log, slog.Default())
	k, err := newKit(o)
	if err != nil {
		return nil, err
	}
	heard := k.askCluster(ctx)
	if err := k.askFences(ctx); err != nil && heard != nil {
		k.Close()
		return nil, fmt.Errorf("pipeline %s: it is not known which side takes writes: %w; %w", o.Pipeline, heard, err)
	}
	k.askBrake(ctx)
	k.jobs.Go(k.watchDatabases)
	if len(o.Servers) > 0 {
		k.jobs.Go(k.watchCluster)
		k.jobs.Go(k.sendReports)
	}
	for i := range k.duals {
		k.duals[i] = make(chan dualWrite, dualBacklog)
		k.jobs.Go(func() { k.makeDualWrites(k.duals[i]) })
	}
	return k, nil
}

// newKit connects to nothing yet.
func newKit(o Options) (*Kit, error) {
	file, err := config.Load(o.File)
	if err != nil {
		return nil, err
	}
	p, err := file.Migration(o.Pipeline)
	if err != nil {
		return nil, err
	}
	k := &Kit{options: o, pipeline: p, doubt: make(chan struct{}, 1), recent: newRecent(), shadows: make(chan struct{}, maxShadows)}
	if k.cluster, err = newCluster(o); err != nil {
		return nil, err
	}
	for s, store := range p.Stores() {
		k.sides[s] = side{store, k.openPools(store, false), k.openPools(store, true)}
	}
	k.tables = newTables(k)
	k.view.Store(&view{})
	k.life, k.end = context.WithCancel(context.Background())
	return k, nil
}

func (k *Kit) openPools(store *config.Store, dual bool) (pools []*sql.DB) {
	for _, db := range store.MySQL {
		pool := db.Endpoint.ApplicationPool(func(cfg *mysql.Config) {
			cfg.ParseTime, cfg.InterpolateParams, cfg.Params = true, true, map[string]string{"time_zone": "'+00:00'"}
			if dual {
				cfg.Params[cutover.DualWriteVariable] = "1"
			}
			if k.options.Tune != nil {
				k.options.Tune(cfg)
			}
		})
		pool.SetMaxOpenConns(k.options.MaxConns)
		pool.SetMaxIdleConns(k.options.MaxConns)
		pool.SetConnMaxIdleTime(time.Minute)
		pools = append(pools, pool)
	}
	return pools
}

// Close ends the kit once its calls have returned. Dual writes that are still queued are left to the pipeline.
func (k *Kit) Close() {
	k.end()
	k.jobs.Wait()
	k.cluster.http.CloseIdleConnections()
	for _, s := range k.sides {
		for _, pool := range slices.Concat(s.pools, s.dualPools) {
			_ = pool.Close() // Nothing is under way on it.
		}
	}
}

// Table returns one of the pipeline's tables.
func (k *Kit) Table(name string) (*Table, error) {
	if t, ok := k.tables[name]; ok {
		return t, nil
	}
	return nil, k.pipeline.CheckTable(name)
}

// Status is what a kit acts on.
type Status struct {
	WritesTo string
	// ReadPercent is the share of keys that is read from the passive target.
	ReadPercent int
	Braked      bool
}

// Status returns what the kit acts on now.
func (k *Kit) Status() Status {
	v := k.view.Load()
	s := Status{WritesTo: k.sides[v.writer].Name, Braked: v.braked}
	if k.readsTarget(v) {
		s.ReadPercent = v.reads.Percent
	}
	return s
}
