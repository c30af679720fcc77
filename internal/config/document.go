package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	unicodeencoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits that keep a mistaken file from exhausting memory or time.
const (
	maxBytes    = 1 << 20
	maxDepth    = 32
	maxExpanded = 16 << 20 // bytes with every alias written out, each value counting nodeSize more
	nodeSize    = 32
	maxTables   = 1 << 18 // physical ones, in all layouts together
)

var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]") // as the YAML library counts lines

// parseDocument turns text into a tree that is safe to walk, aliases and all.
func parseDocument(r *report, text []byte) (root node, ok bool) {
	if len(text) > maxBytes {
		r.add(1, "", "the file is larger than 1 MiB", "check that this is the pipeline file; a layout names its shards with one template")
		return node{}, false
	}
	text, _, _ = transform.Bytes(unicodeencoding.BOMOverride(transform.Nop), text) // Neither decoder fails.
	d := &document{report: r, lines: lineBreak.Split(string(text), -1)}
	if !d.checkCharacters() {
		return node{}, false
	}
	tree := d.decode()
	if tree == nil || !d.checkSize(tree, 0, 0) {
		return node{}, false
	}
	d.checkTags(tree)
	return node{report: r, yaml: tree, line: tree.Line}, true
}

type document struct {
	report *report
	lines  []string
	size   int // so far, with aliases written out
}

// checkCharacters finds what the YAML library would refuse without giving a line.
func (d *document) checkCharacters() bool {
	for i, line := range d.lines {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			d.report.add(i+1, "", "the line has a control character, or is not UTF-8", "save the file as plain UTF-8 text")
			return false
		}
	}
	return true
}

// decode returns the file's only document, or nil after reporting why not.
func (d *document) decode() *yaml.Node {
	trees, err := decodeLines(d.lines)
	switch {
	case err != nil:
		line, what, fix := explainSyntax(d.lines, err)
		d.report.add(line, "", "not valid YAML: "+what, fix)
	case len(trees) == 0:
		d.report.add(1, "", "the file is empty", "describe stores: and pipelines:, as in docs/configuration.md")
	case len(trees) > 1:
		d.report.add(trees[1].Line, "", "a second YAML document starts here", "remove the --- and merge the two")
	default:
		return trees[0]
	}
	return nil
}

// checkSize blames the outermost alias that led to n, if aliasLine says one did.
func (d *document) checkSize(n *yaml.Node, depth, aliasLine int) bool {
	line := cmp.Or(aliasLine, n.Line)
	d.size += nodeSize + len(n.Value)
	switch {
	case depth > maxDepth:
		d.report.add(line, "", fmt.Sprintf("values are nested more than %d deep", maxDepth), "remove the nesting, or the alias that contains itself")
		return false
	case d.size > maxExpanded:
		d.report.add(line, "", "with its aliases written out the file is too large", "use fewer aliases of aliases")
		return false
	case n.Kind == yaml.AliasNode:
		return d.checkSize(n.Alias, depth+1, line)
	}
	for _, child := range n.Content {
		if !d.checkSize(child, depth+1, aliasLine) {
			return false
		}
	}
	return true
}

// checkTags reads the source text, for the library drops a lone "!" without a
// trace, and that would turn `filter: ! (a == 1)` into its opposite.
func (d *document) checkTags(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Line <= len(d.lines) && n.Tag != "!!merge" {
		custom := n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!")
		if custom || n.Style == 0 && strings.HasPrefix(fromColumn(d.lines[n.Line-1], n.Column), "! ") {
			d.report.add(n.Line, "", "YAML reads a leading ! as a tag", "put the value in quotes")
		}
	}
	for _, child := range n.Content {
		d.checkTags(child)
	}
}

// fromColumn gives up on lines too long to be written by hand, which keeps the walk linear.
func fromColumn(line string, column int) string {
	const maxColumn = 1000
	for offset := range line {
		if column--; column == 0 {
			return line[offset:]
		} else if column > maxColumn {
			break
		}
	}
	return ""
}
