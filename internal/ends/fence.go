package ends

import (
	"fmt"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/internal/config"
)

// Fence returns the fence of a pipeline as the file has it.
func Fence(p *config.Pipeline) (f fence.Fence) {
	if !p.Switchable() {
		return nil
	}
	for side, store := range p.Stores() {
		broadcast := map[string]bool{}
		sites := make(fence.Fence, len(store.MySQL))
		for i, db := range store.MySQL {
			sites[i] = fence.Site{Pipeline: p.Name, Side: cutover.Side(side), Where: fmt.Sprintf("store %s, database %s", store.Name, db.Name),
				Endpoint: db.Endpoint, Lanes: p.LaneName(store), DualWrite: p.DualWrite, Tables: map[string]string{}, Broadcast: broadcast}
		}
		for _, table := range p.Tables {
			broadcast[table.Name] = store.Layout(table.Name).Broadcast()
			for _, shard := range p.Shards(store, table) {
				sites[shard.Database].Tables[shard.Table] = table.Name
			}
		}
		f = append(f, sites...)
	}
	return f
}
