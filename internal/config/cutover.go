package config

import (
	"net/url"
	"time"

	"syncer/internal/sqltoken"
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

// KeepsUnique reports whether GloballyUnique names that column or key of a table.
func (c CutoverPolicy) KeepsUnique(table, name string) bool {
	return sqltoken.HasName(c.GloballyUnique[table], name)
}

// Hook is told which store takes writes. It has either a URL or a Command, which may hold a secret.
type Hook struct {
	URL     string
	Command []string
}

func readCutover(n node, p *Pipeline) CutoverPolicy {
	f := n.fields("steady_for", "clean_verifies", "max_pause", "globally_unique", "hooks")
	policy := CutoverPolicy{
		Declared:      n.given(),
		SteadyFor:     f.get("steady_for").duration(defaultSteadyFor, 0),
		CleanVerifies: f.get("clean_verifies").integer(defaultCleanVerifies, 0),
		MaxPause:      f.get("max_pause").duration(defaultMaxPause, time.Millisecond),
	}
	for _, table := range f.get("globally_unique").byTable(p) {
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
