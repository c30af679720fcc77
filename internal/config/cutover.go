package config

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"syncer/internal/fault"
	"syncer/internal/suggest"
)

// CutoverPolicy says when writes may be switched, how long they may pause, and who is told.
type CutoverPolicy struct {
	// Declared says that the file has cutover settings, so that a switch is intended.
	Declared      bool
	SteadyFor     time.Duration
	CleanVerifies int
	MaxPause      time.Duration
	// GloballyUnique lists for each table the AUTO_INCREMENT column and the unique
	// keys whose values the application keeps apart across shards.
	GloballyUnique map[string][]string
	Hooks          []Hook
}

// Hook is told which store takes writes. It has either a URL or a Command, which may hold a secret.
type Hook struct {
	URL     string
	Command []string
}

func readCutover(n node, tables []Table) CutoverPolicy {
	f := n.fields("steady_for", "clean_verifies", "max_pause", "globally_unique", "hooks")
	policy := CutoverPolicy{
		Declared:      n.given(),
		SteadyFor:     f.get("steady_for").duration(defaultSteadyFor, 0),
		CleanVerifies: f.get("clean_verifies").integer(defaultCleanVerifies, 0),
		MaxPause:      f.get("max_pause").duration(defaultMaxPause, time.Millisecond),
	}
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	for _, table := range f.get("globally_unique").entries() {
		if !slices.Contains(names, table.key) {
			table.problem("the pipeline has no such table", suggest.Fix(table.key, names))
		}
		if policy.GloballyUnique == nil {
			policy.GloballyUnique = map[string][]string{}
		}
		policy.GloballyUnique[table.key] = table.filled().texts()
	}
	for _, item := range f.get("hooks").list() {
		policy.Hooks = append(policy.Hooks, readHook(item))
	}
	return policy
}

func readHook(n node) Hook {
	f := n.fields("url", "command")
	hook := Hook{URL: f.get("url").secret()}
	for _, word := range f.get("command").filled().list() {
		hook.Command = append(hook.Command, word.secret())
	}
	if f.get("url").given() == f.get("command").given() {
		n.problem("a hook has either a url or a command", `write {url: "https://…"} or {command: [program, argument]}`)
	}
	if u, err := url.Parse(hook.URL); hook.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		f.get("url").problem("this is not an http or https URL", "write it whole, as in https://config.internal/syncer")
	}
	return hook
}

// Switchable reports whether an application could write either store.
func (p *Pipeline) Switchable() bool { return len(p.From.MySQL) > 0 && len(p.To.MySQL) > 0 }

// Reverse returns the pipeline with its ends exchanged. Its error is a fault.Problem.
func (p *Pipeline) Reverse() (*Pipeline, error) {
	back := *p
	back.From, back.To, back.Reversed, back.Tables = p.To, p.From, !p.Reversed, slices.Clone(p.Tables)
	back.Copy.FromReplica = p.Copy.FromReplica && !slices.ContainsFunc(p.To.MySQL, func(db Database) bool { return len(db.Replicas) == 0 })
	for i, table := range p.Tables {
		inverse, err := table.Transform.Invert()
		if err != nil {
			return nil, fault.Problem{Where: fmt.Sprintf("pipeline %s, table %s", p.Name, table.Name),
				What: "its transform cannot be undone: " + err.Error(), Fix: "only rename and reorder columns in a pipeline that is to be switched"}
		}
		back.Tables[i].Transform, back.Tables[i].Indexes = inverse, nil
	}
	return &back, nil
}

// LaneName is the name under which the pipeline's lanes into one of its stores are
// kept. One database can be in both stores, so each direction has its own.
func (p *Pipeline) LaneName(into *Store) string {
	if (into == p.From) != p.Reversed {
		return p.Name + ":reverse"
	}
	return p.Name
}
