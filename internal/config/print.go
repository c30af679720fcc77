package config

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// LayoutPrint identifies where the pipeline reads and puts a table's rows, whatever
// addresses the servers have. Targets store it, so it is stable across releases.
func (p *Pipeline) LayoutPrint(t Table) string {
	text := p.From.layoutPrint(t.Name) + " to " + p.To.layoutPrint(t.Name) + p.To.Keyed(t.Name)
	if len(p.Shards(p.To, t)) < len(p.To.Layout(t.Name).Shards()) {
		text += fmt.Sprintf(", shards %016x", xxhash.Sum64(fmt.Append(nil, p.Moving(p.To, t))))
	}
	return text
}

func (s *Store) layoutPrint(table string) string {
	names := make([]string, len(s.MySQL))
	for i, db := range s.MySQL {
		names[i] = db.Endpoint.Database()
	}
	return fmt.Sprintf("%s in %s", s.Layout(table).Fingerprint(), strings.Join(names, ","))
}
