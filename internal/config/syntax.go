package config

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	tabIndent = regexp.MustCompile(`^ *\t`)
	oddSpace  = regexp.MustCompile(`[^\P{Zs} ]`)
)

// decodeLines returns the documents that are not empty.
func decodeLines(lines []string) ([]*yaml.Node, error) {
	var trees []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n") + "\n")); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return trees, nil
		} else if err != nil {
			return nil, err
		}
		if !isNull(doc.Content[0]) {
			trees = append(trees, doc.Content[0])
		}
	}
}

// failure is a syntax error without the place at which the library gave up, which
// can be many lines past the mistake. The zero failure is none.
type failure struct {
	what string
	in   yaml.Mark // where the value or block that it was reading begins
}

func failureOf(err error) failure {
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		return failure{e.Message, cmp.Or(e.ContextMark, e.Mark)}
	}
	if err != nil {
		return failure{what: err.Error()}
	}
	return failure{}
}

func (f failure) inQuotes() bool { return f.what == "found unexpected end of stream" }

// explainSyntax never quotes the file, whose broken line may hold a password.
func explainSyntax(lines []string, err error) (line int, what, fix string) {
	cutAfter := func(n int) failure {
		_, err := decodeLines(lines[:n])
		return failureOf(err)
	}
	// The line at fault is the first after which the file fails this way.
	first := func(f failure, last int) int {
		return sort.Search(last, func(n int) bool { return cutAfter(n) == f })
	}
	f := failureOf(err)
	line = first(f, len(lines))
	// A line that lacks its colon or closing bracket runs on into the next key.
	if sooner := cutAfter(line - 1); sooner.what != "" && strings.HasPrefix(f.what, "mapping values are not allowed") {
		f, line = sooner, first(sooner, line-1)
	}
	// An open quote turns all later ones inside out, so the error may show anywhere below it.
	if f.inQuotes() || cutAfter(line-1).inQuotes() {
		line = sort.Search(line, func(n int) bool { return cutAfter(n).inQuotes() })
		return line, "a quote is not closed on this line", "put the same quote at both ends of the value"
	}
	switch text := lines[line-1]; {
	case strings.HasPrefix(f.what, "unknown anchor"):
		return line, "a value starts with * but names no anchor", "put the value in quotes, or define the anchor above it"
	case strings.HasPrefix(f.what, "found a comment without"):
		return line, "a comment touches the value before it", "put a space before the #"
	case strings.HasPrefix(text, "```"):
		return line, "this is a Markdown fence", "remove the lines that start with ```"
	case tabIndent.MatchString(text):
		return line, "the line is indented with a tab", "indent with spaces"
	}
	// An odd space after a colon joins its line to the next, where the error then shows.
	for odd := max(line-1, 1); odd <= line; odd++ {
		if oddSpace.MatchString(lines[odd-1]) {
			return odd, "the line has a no-break or wide space, which is not an ordinary space", "type its spaces again"
		}
	}
	return line, f.what, `check the indentation, colons and brackets here, and quote DSNs, expressions and values with braces, as in "${DSN}"`
}
