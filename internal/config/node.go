package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"syncer/internal/suggest"
)

// node is a place in the file. Its readers report what is wrong with it and
// return a zero value, so that reading goes on and finds every problem.
type node struct {
	report *report
	yaml   *yaml.Node // nil if the setting is absent
	line   int        // of the key, or of the parent if the setting is absent
	path   string
}

func (n node) problem(what, fix string) { n.report.add(n.line, n.path, what, fix) }

func (n node) given() bool            { return n.yaml != nil }
func (n node) is(kind yaml.Kind) bool { return n.given() && n.yaml.Kind == kind }

func isNull(y *yaml.Node) bool { return y.Kind == yaml.ScalarNode && y.Tag == "!!null" }

func dealias(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

func (n node) child(key string) node {
	return node{report: n.report, line: n.line, path: strings.TrimPrefix(n.path+"."+key, ".")}
}

// filled refuses an empty list or map.
func (n node) filled() node {
	if n.given() && n.yaml.Kind != yaml.ScalarNode && len(n.yaml.Content) == 0 {
		n.problem("nothing is listed", "add at least one entry")
	}
	return n
}

// list reads a sequence. Anything else stands for a list of one.
func (n node) list() []node {
	if !n.given() {
		return nil
	}
	if !n.is(yaml.SequenceNode) {
		return []node{n}
	}
	items := make([]node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = node{report: n.report, yaml: dealias(item), line: item.Line, path: fmt.Sprintf("%s[%d]", n.path, i)}
	}
	return items
}

// entry is one pair of a map.
type entry struct {
	key string
	node
}

// entries reads a map in order. Keys merged in with << come last, unless overridden.
func (n node) entries() []entry {
	if !n.given() {
		return nil
	}
	if !n.is(yaml.MappingNode) {
		n.wrongShape("a map", "write key: value pairs, with a space after each colon, indented or in {braces}")
		return nil
	}
	var entries, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		key := dealias(pair[0])
		e := entry{key.Value, n.child(key.Value)}
		e.yaml, e.line = dealias(pair[1]), pair[0].Line
		switch {
		case key.Tag == "!!merge":
			for _, source := range e.list() {
				source.path = n.path
				merged = append(merged, source.entries()...)
			}
		case key.Kind != yaml.ScalarNode || isNull(e.yaml) && strings.Contains(n.path, ".mysql") || strings.ContainsAny(key.Value, ":@"):
			// Such a key is likely a piece of a DSN that YAML has split, so it is not quoted.
			n.report.add(e.line, n.path, "this is not a key with a value", "put a space after the key's colon, and put a DSN in quotes")
		case lines[e.key] != 0:
			e.problem(fmt.Sprintf("the key is already given on line %d", lines[e.key]), "remove one of the two")
		default:
			entries, lines[e.key] = append(entries, e), e.line
		}
	}
	for _, e := range merged {
		if lines[e.key] == 0 {
			entries, lines[e.key] = append(entries, e), e.line
		}
	}
	return entries
}

func (n node) wrongShape(want, fix string) {
	if isNull(n.yaml) {
		n.problem("no value is given", "give "+want+", or remove the entry")
	} else {
		n.problem("this must be "+want, fix)
	}
}

var labelForm = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

// name is the key of an entry that names a store or a pipeline.
func (e entry) name() string {
	e.checkLabel(e.key)
	return e.key
}

// checkLabel keeps names fit for URLs, command lines and metric labels.
func (n node) checkLabel(name string) {
	if !labelForm.MatchString(name) {
		n.problem("the name cannot be used", "use up to 64 of A-Z, a-z, 0-9, _, . and -, starting with a letter or digit")
	}
}

// fields is a map with fixed keys.
type fields struct {
	node
	values   map[string]node
	misspelt []string // keys that were offered as the fix for an unknown one
}

func (n node) fields(known ...string) fields {
	f := fields{node: n, values: map[string]node{}}
	for _, e := range n.entries() {
		if slices.Contains(known, e.key) {
			f.values[e.key] = e.node
			continue
		}
		fix := suggest.Fix(e.key, known)
		if isNull(e.yaml) && n.yaml.Style == yaml.FlowStyle && suggest.Nearest(e.key, known) == "" {
			fix = "if this is the rest of a value with a comma in it, put it in quotes"
		}
		n.report.add(e.line, n.path, fmt.Sprintf("unknown key %.64q", e.key), fix)
		f.misspelt = append(f.misspelt, suggest.Nearest(e.key, known))
	}
	return f
}

func (f fields) get(key string) node {
	if value, ok := f.values[key]; ok {
		return value
	}
	return f.child(key)
}

// need is get for a key that must be there.
func (f fields) need(key, fix string) node {
	value := f.get(key)
	if !value.given() && f.is(yaml.MappingNode) && !slices.Contains(f.misspelt, key) {
		f.problem(key+" is missing", fix)
	}
	return value
}

// clean runs read and tells whether it found nothing wrong. Checks that build on
// a value are skipped otherwise, for they would only repeat its fault.
func (n node) clean(read func()) bool {
	before := len(n.report.entries)
	read()
	return len(n.report.entries) == before
}

// has reports whether n is a map with that key, and reports no problem.
func (n node) has(key string) bool {
	n.report = new(report)
	return slices.ContainsFunc(n.entries(), func(e entry) bool { return e.key == key })
}
