package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	unicodeencoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits that keep a mistaken file from exhausting memory or time.
const (
	maxBytes = 1 << 20
	maxDepth = 32
	maxNodes = 1 << 19 // with every alias written out
)

var (
	lineBreak     = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]") // as the YAML library counts lines
	syntaxLine    = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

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
	tree := d.decode(text)
	if tree == nil || !d.checkSize(tree, 0) {
		return node{}, false
	}
	d.checkTags(tree)
	return node{report: r, yaml: tree, line: tree.Line}, true
}

type document struct {
	report *report
	lines  []string
	nodes  int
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
func (d *document) decode(text []byte) *yaml.Node {
	var tree *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			if tree == nil {
				d.report.add(1, "", "the file is empty", "describe stores: and pipelines:, as in docs/configuration.md")
			}
			return tree
		case err != nil:
			d.syntaxError(err.Error())
			return nil
		case isNull(doc.Content[0]):
		case tree != nil:
			d.report.add(doc.Line, "", "a second YAML document starts here", "remove the --- and merge the two")
			return nil
		default:
			tree = doc.Content[0]
		}
	}
}

// syntaxError never quotes the file, whose broken line may hold a password.
func (d *document) syntaxError(message string) {
	line := 1
	if match := syntaxLine.FindStringSubmatch(message); match != nil {
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = min(n, len(d.lines))
		}
		message = message[len(match[0]):]
	}
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		message = "a value starts with * but names no anchor"
		for line < len(d.lines) && !strings.Contains(d.lines[line-1], "*"+match[1]) {
			line++
		}
	}
	d.report.add(line, "", "not valid YAML: "+message,
		`from this line on, indent with spaces, and quote DSNs, expressions and values with braces, as in "${DSN}" or "{table}_{shard}"`)
}

func (d *document) checkSize(n *yaml.Node, depth int) bool {
	d.nodes++
	switch {
	case depth > maxDepth:
		d.report.add(n.Line, "", fmt.Sprintf("values are nested more than %d deep", maxDepth), "remove the nesting, or the alias that contains itself")
		return false
	case d.nodes > maxNodes:
		d.report.add(n.Line, "", fmt.Sprintf("with its aliases written out the file has over %d values", maxNodes), "use fewer aliases of aliases")
		return false
	case n.Kind == yaml.AliasNode:
		return d.checkSize(n.Alias, depth+1)
	}
	for _, child := range n.Content {
		if !d.checkSize(child, depth+1) {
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
