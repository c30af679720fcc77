package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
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

// Fingerprint is equal for files whose pipelines move the same rows to the same
// tables. Addresses, secrets, policies and the order of entries play no part, so
// members of a cluster may differ in those.
func (f *File) Fingerprint() string {
	var lines []string
	for _, p := range f.Pipelines {
		for _, t := range p.Tables {
			lines = append(lines, fmt.Sprintf("%s %t %x %s %s %s", p.Name, p.DualWrite, t.Name,
				p.From.fingerprint(t.Name), p.To.fingerprint(t.Name), t.Transform.Fingerprint()))
		}
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:16])
}

func (s *Store) fingerprint(table string) string {
	text := s.Name + " " + s.Layout(table).Fingerprint() + s.Keyed(table)
	for _, db := range s.MySQL {
		text += fmt.Sprintf(" %x", db.Endpoint.Database())
	}
	return text
}

// Keyed describes what a Kafka store's records of a table are keyed by. It is empty
// for the primary key, and for any other kind of store.
func (s *Store) Keyed(table string) string {
	if s.Kafka == nil || s.Kafka.Keys[table] == "" {
		return ""
	}
	return " keyed by " + strings.ToLower(s.Kafka.Keys[table])
}
