package config

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	tabIndent   = regexp.MustCompile(`^ *\t`)
	oddSpace    = regexp.MustCompile(`[^\P{Zs} ]`)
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

// explainSyntax never quotes the file, whose broken line may hold a password.
func explainSyntax(lines []string, err error) (line int, what, fix string) {
	// The library's own line is often that of the enclosing block, and sometimes
	// missing. The line at fault is the first after which the file fails this way.
	line = 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, sooner := decodeLines(lines[:last+1])
		return sooner != nil && sooner.Error() == err.Error()
	})
	what = errorPrefix.ReplaceAllString(err.Error(), "")
	switch text := lines[line-1]; {
	case strings.HasPrefix(what, "unknown anchor"):
		return line, "a value starts with * but names no anchor", "put the value in quotes, or define the anchor above it"
	case strings.HasPrefix(what, "found a comment without"):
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
	return line, what, `check the indentation, colons and brackets here, and quote DSNs, expressions and values with braces, as in "${DSN}"`
}
