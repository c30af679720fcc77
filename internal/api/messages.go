package api

import (
	"syncer/election"
	"syncer/internal/node"
)

// Health answers a probe.
type Health struct {
	Status string `json:"status"`
}

// Pipelines lists every pipeline.
type Pipelines struct {
	Pipelines []node.Status `json:"pipelines"`
}

// Audit lists the latest actions, oldest first.
type Audit struct {
	Actions []election.Action `json:"actions"`
}

// Lag is a pipeline's lag, in all and by source and shard.
type Lag struct {
	PartLag
	State   node.State `json:"state"`
	Sources []PartLag  `json:"sources"`
	Shards  []PartLag  `json:"shards"`
}

// PartLag is the lag of one thing; nil if it is not known.
type PartLag struct {
	Name       string   `json:"name"`
	LagSeconds *float64 `json:"lag_seconds"`
}

func lagOf(s node.Status) Lag {
	lag := Lag{PartLag: PartLag{s.Name, s.LagSeconds}, State: s.State, Sources: []PartLag{}, Shards: []PartLag{}}
	for _, source := range s.Sources {
		lag.Sources = append(lag.Sources, PartLag{source.Name, source.LagSeconds})
	}
	for _, shard := range s.Shards {
		lag.Shards = append(lag.Shards, PartLag{shard.Name, shard.LagSeconds})
	}
	return lag
}

// Position is how far a pipeline has come, by source and shard.
type Position struct {
	Name    string          `json:"name"`
	State   node.State      `json:"state"`
	Epoch   uint64          `json:"epoch"`
	Sources []node.Source   `json:"sources"`
	Shards  []ShardPosition `json:"shards"`
}

// ShardPosition is the GTID set that a target database has stored for each source.
type ShardPosition struct {
	Name       string            `json:"name"`
	Checkpoint map[string]string `json:"checkpoint"`
}

func positionOf(s node.Status) Position {
	position := Position{Name: s.Name, State: s.State, Epoch: s.Epoch, Sources: s.Sources, Shards: []ShardPosition{}}
	for _, shard := range s.Shards {
		position.Shards = append(position.Shards, ShardPosition{shard.Name, shard.Checkpoint})
	}
	return position
}

// The bodies of requests.
type (
	waitRequest struct {
		TimeoutSeconds *float64 `json:"timeout_seconds,omitempty"`
	}
	recopyRequest struct {
		Table string `json:"table,omitempty"`
	}
	ddlRequest struct {
		Decision  string `json:"decision"`
		Statement string `json:"statement,omitempty"`
	}
	rateRequest struct {
		RowsPerSecond *int `json:"rows_per_second"`
	}
	addRequest struct {
		ID      string `json:"id"`
		Address string `json:"address"`
	}
	removeRequest struct {
		ID string `json:"id"`
	}
	handoverRequest struct {
		To string `json:"to,omitempty"`
	}
)
