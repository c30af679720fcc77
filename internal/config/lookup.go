package config

import (
	"fmt"
	"slices"

	"syncer/internal/suggest"
)

// Pipeline finds a pipeline by its name. The error proposes another.
func (f *File) Pipeline(name string) (*Pipeline, error) {
	var names []string
	for _, p := range f.Pipelines {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, fmt.Errorf("there is no pipeline %q; %s", name, suggest.Fix(name, names))
}

// Migration is Pipeline for one that must be Switchable.
func (f *File) Migration(name string) (*Pipeline, error) {
	p, err := f.Pipeline(name)
	if err != nil || !p.Switchable() {
		return nil, fmt.Errorf("%s has no pipeline %q between two MySQL stores", f.Path, name)
	}
	return p, nil
}

// Writer returns the pipeline that writes a table in a store, and its entry for the table. It is nil if none does.
func (f *File) Writer(store *Store, table string) (*Pipeline, Table) {
	for _, p := range f.Pipelines {
		if i := p.index(table); p.To == store && i >= 0 {
			return p, p.Tables[i]
		}
	}
	return nil, Table{}
}

// Table returns the entry for a table that the pipeline has.
func (p *Pipeline) Table(name string) Table { return p.Tables[p.index(name)] }

// TableNames lists the pipeline's tables in the file's order.
func (p *Pipeline) TableNames() []string {
	names := make([]string, len(p.Tables))
	for i, table := range p.Tables {
		names[i] = table.Name
	}
	return names
}

// CheckTable returns nil if the pipeline has the table, and otherwise proposes another.
func (p *Pipeline) CheckTable(name string) error {
	if p.index(name) >= 0 {
		return nil
	}
	return fmt.Errorf("pipeline %s has no table %q; %s", p.Name, name, suggest.Fix(name, p.TableNames()))
}

// Feeds reports whether the pipeline writes a table that the other reads.
func (p *Pipeline) Feeds(other *Pipeline) bool {
	return p.To == other.From && slices.ContainsFunc(p.Tables, func(t Table) bool { return other.index(t.Name) >= 0 })
}

func (p *Pipeline) index(table string) int {
	return slices.IndexFunc(p.Tables, func(t Table) bool { return t.Name == table })
}
