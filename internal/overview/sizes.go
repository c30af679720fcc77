package overview

import (
	"context"
	"sync"
	"time"

	"syncer/internal/config"
	"syncer/internal/node"
	"syncer/internal/parallel"
)

const (
	sizesTimeout = 10 * time.Second
	sizesAtOnce  = 8 // databases
	// Sizes are kept for ten times as long as they took to read, within these limits,
	// so that no number of open consoles can burden the servers.
	keepSizesMin, keepSizesMax = 2 * time.Second, time.Minute
	// skewLimit is how many times the mean a shard may hold.
	skewLimit = 1.5
	// skewFloor is the number of rows below which a shard is never called skewed.
	skewFloor = 1000
)

// Sizes is how the rows of a pipeline's tables are spread, by the servers' estimates.
type Sizes struct {
	At time.Time `json:"at"`
	// Tables has those of the target, if it is MySQL, and then those of the source that are sharded.
	Tables []TableSizes `json:"tables"`
	Errors []string     `json:"errors"` // one for each database that gave no answer
}

// TableSizes is one table in one store.
type TableSizes struct {
	Store  string      `json:"store"`
	Table  string      `json:"table"`
	Route  string      `json:"route"`
	Key    []string    `json:"key"`
	Shards []ShardSize `json:"shards"`
}

// ShardSize is one shard table.
type ShardSize struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	Rows     *int64 `json:"rows"` // nil if the database gave no answer
	Skewed   bool   `json:"skewed"`
}

// Sizer reads the sizes of shards, and shares each reading among those who ask.
type Sizer struct {
	file     *config.File
	estimate Estimator
	kept     map[*config.Pipeline]*keptSizes
}

// Estimator estimates the rows of some tables of a database.
type Estimator func(ctx context.Context, db config.Database, tables []string) (map[string]int64, error)

// NewSizer returns a Sizer for the pipelines of a file.
func NewSizer(file *config.File, estimate Estimator) *Sizer {
	s := &Sizer{file: file, estimate: estimate, kept: map[*config.Pipeline]*keptSizes{}}
	for _, p := range file.Pipelines {
		s.kept[p] = new(keptSizes)
	}
	return s
}

type keptSizes struct {
	mu    sync.Mutex // held through a reading, which those who wait then share
	sizes Sizes
	until time.Time
}

// Sizes asks the stores from this member, unless it has done so a moment ago.
func (s *Sizer) Sizes(ctx context.Context, name string) (Sizes, error) {
	p, err := s.file.Pipeline(name)
	if err != nil {
		return Sizes{}, node.NotFound(err.Error())
	}
	kept := s.kept[p]
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if began := time.Now(); began.After(kept.until) {
		// Others get this reading too, so its caller's leaving must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sizesTimeout)
		defer cancel()
		kept.sizes = Sizes{At: began.UTC(), Tables: []TableSizes{}, Errors: []string{}}
		s.measure(ctx, p, p.To, 1, &kept.sizes)
		s.measure(ctx, p, p.From, 2, &kept.sizes)
		kept.until = time.Now().Add(min(max(10*time.Since(began), keepSizesMin), keepSizesMax))
	}
	return kept.sizes, nil
}

// measure adds those of the pipeline's tables that have at least so many shards in a store.
func (s *Sizer) measure(ctx context.Context, p *config.Pipeline, store *config.Store, least int, into *Sizes) {
	var tables []string
	wanted := make([][]string, len(store.MySQL))
	for _, table := range p.TableNames() {
		if shards := store.Layout(table).Shards(); len(store.MySQL) > 0 && len(shards) >= least {
			tables = append(tables, table)
			for _, shard := range shards {
				wanted[shard.Database] = append(wanted[shard.Database], shard.Table)
			}
		}
	}
	rows := make([]map[string]int64, len(wanted))
	faults := parallel.All(len(wanted), sizesAtOnce, func(i int) (err error) {
		if len(wanted[i]) > 0 {
			rows[i], err = s.estimate(ctx, store.MySQL[i], wanted[i])
		}
		return err
	})
	for i, err := range faults {
		if err != nil {
			into.Errors = append(into.Errors, "store "+store.Name+", database "+store.MySQL[i].Name+": "+err.Error())
		}
	}
	for _, table := range tables {
		layout := store.Layout(table)
		sizes := TableSizes{Store: store.Name, Table: table, Route: layout.Route(), Key: append([]string{}, layout.Columns()...)}
		for _, shard := range layout.Shards() {
			size := ShardSize{Database: store.MySQL[shard.Database].Name, Table: shard.Table}
			if faults[shard.Database] == nil {
				size.Rows = new(rows[shard.Database][shard.Table])
			}
			sizes.Shards = append(sizes.Shards, size)
		}
		markSkew(sizes.Shards)
		into.Tables = append(into.Tables, sizes)
	}
}

// markSkew judges by the mean of the shards whose size is known, and spares small ones.
func markSkew(shards []ShardSize) {
	var total, known float64
	for _, shard := range shards {
		if shard.Rows != nil {
			total, known = total+float64(*shard.Rows), known+1
		}
	}
	for i, shard := range shards {
		shards[i].Skewed = shard.Rows != nil && *shard.Rows >= skewFloor && float64(*shard.Rows) > skewLimit*total/known
	}
}
