package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/internal/searchspec"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/sink/elastic/document"
)

// Create begins a new index for a table. The alias leads to it at once only if there is no earlier one.
func (s *Sink) Create(ctx context.Context, shards []route.Shard, def *schema.Table, _ int64) error {
	alias := shards[0].Table
	if err := document.Check(def); err != nil {
		return err
	}
	found, err := s.ownGenerations(ctx, alias)
	if err != nil {
		return err
	}
	name := s.name(alias, s.owner.Epoch)
	aliases := map[string]struct{}{name + writeSuffix: {}, alias: {}}
	for _, g := range found {
		if g.live {
			delete(aliases, alias)
		} else if s.superseded(g, alias, s.owner.Epoch) {
			if err := s.client.Do(ctx, esapi.IndicesDeleteRequest{Index: []string{g.name}, IgnoreUnavailable: new(true)}, nil); err != nil {
				return err
			}
		}
	}
	if err := s.create(ctx, name, s.definition(alias, def, aliases)); err != nil {
		return fmt.Errorf("create index %s: %w", name, err)
	}
	_, err = s.Resume(ctx, shards, s.owner.Epoch)
	return err
}

func (s *Sink) custom(alias string) searchspec.Index {
	for _, index := range s.cfg.Indexes {
		if index.Alias == alias {
			return index
		}
	}
	return searchspec.Index{}
}

func (s *Sink) definition(alias string, def *schema.Table, aliases map[string]struct{}) io.Reader {
	custom := s.custom(alias)
	properties := document.Properties(def, custom.Properties)
	settings := searchspec.Object{"index.gc_deletes": raw(keepDeletes)}
	if fields := 2 * len(properties); fields > 500 { // The servers allow 1,000, and text makes two.
		settings["index.mapping.total_fields.limit"] = raw(2 * fields)
	}
	maps.Copy(settings, custom.Settings)
	mappings := searchspec.Object{"dynamic": raw(false), "properties": raw(properties), "_meta": raw(meta{s.cfg.Pipeline, document.KeyPrint(def)})}
	maps.Copy(mappings, custom.Mappings)
	return body(searchspec.Object{"settings": raw(settings), "mappings": raw(mappings), "aliases": raw(aliases)})
}

// Resume has a table's rows go to the index that was created in that epoch, if it still exists.
func (s *Sink) Resume(ctx context.Context, shards []route.Shard, epoch uint64) (exists bool, err error) {
	alias := shards[0].Table
	found, err := s.generations(ctx, alias)
	t := target{epoch: epoch, index: s.name(alias, epoch)}
	own := slices.IndexFunc(found, func(g generation) bool { return g.name == t.index })
	if own < 0 {
		return false, err
	}
	for _, g := range found {
		if g.live && g.name != t.index && g.key == found[own].key {
			t.searched = g.name
		}
	}
	s.setTarget(alias, t)
	return true, nil
}

// BuildIndexes ends a copy: in one step the alias comes to its index, and the earlier ones are deleted.
func (s *Sink) BuildIndexes(ctx context.Context, shards []route.Shard, _ *schema.Table) error {
	type action map[string]map[string]string
	alias := shards[0].Table
	t := s.target(alias)
	if err := s.refresh(ctx, t.index); err != nil {
		return err
	}
	found, err := s.ownGenerations(ctx, alias)
	if err != nil {
		return err
	}
	actions := []action{{"add": {"index": t.index, "alias": alias}}}
	for _, g := range found {
		if s.superseded(g, alias, t.epoch) {
			actions = append(actions, action{"remove_index": {"index": g.name}})
		}
	}
	s.setTarget(alias, target{epoch: t.epoch, index: t.index})
	if err := s.onIndex(ctx, esapi.IndicesUpdateAliasesRequest{Body: body(map[string][]action{"actions": actions})}, nil); err != nil {
		return fmt.Errorf("move alias %s to %s: %w", alias, t.index, err)
	}
	s.cfg.Log.Info("alias moved", "alias", alias, "index", t.index)
	return nil
}

// Keeps reports whether Alter is all that a change needs. Otherwise the table needs a new index.
func (s *Sink) Keeps(c schema.Change) bool { return document.Keeps(c) }

// Alter extends the mapping by the columns that it lacks.
func (s *Sink) Alter(ctx context.Context, shards []route.Shard, c schema.Change, _ statement.Session, _ func(int)) error {
	alias := shards[0].Table
	found, err := s.generations(ctx, alias)
	index, added := s.target(alias).index, document.Properties(c.After, s.custom(alias).Properties)
	for _, g := range found {
		if g.name == index {
			maps.DeleteFunc(added, func(name string, _ json.RawMessage) bool { _, known := g.maps[name]; return known })
		}
	}
	if err != nil || len(added) == 0 {
		return err
	}
	return s.onIndex(ctx, esapi.IndicesPutMappingRequest{Index: []string{index}, Body: body(searchspec.Object{"properties": raw(added)})}, nil)
}

// Show returns once searches see every write that has been acknowledged.
func (s *Sink) Show(ctx context.Context) error {
	for _, index := range s.cfg.Indexes {
		if err := s.refresh(ctx, s.target(index.Alias).index); err != nil {
			return err
		}
	}
	return nil
}
