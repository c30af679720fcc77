package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

var (
	reference    = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variableForm = regexp.MustCompile(`^\$\{([A-Za-z_][A-Za-z0-9_]*)\}$`)
	dsnForm      = regexp.MustCompile(`@(tcp[46]?|unix)\(|^[^\s"']+:[^\s"']*@`)
)

// secret reads text that must never be shown. It is empty only if the setting
// is absent or at fault. Variables are expanded after parsing, and only once,
// so nothing in their values can be taken for syntax.
func (n node) secret() string {
	if !n.given() {
		return ""
	}
	if !n.is(yaml.ScalarNode) || isNull(n.yaml) {
		n.wrongShape("a single value", `put it in quotes if it has braces, brackets or ": "`)
		return ""
	}
	var text string
	if !n.clean(func() { text = strings.TrimSpace(reference.ReplaceAllStringFunc(n.yaml.Value, n.expand)) }) {
		return ""
	}
	if text == "" {
		n.problem("the value is empty", "give a value, or remove the entry; if it comes from a variable, set that")
	}
	return text
}

func (n node) expand(ref string) string {
	if ref == "$${" {
		return "${"
	}
	match := variableForm.FindStringSubmatch(ref)
	if match == nil {
		n.problem("${ does not start a variable", "write a variable as ${NAME}, and a literal ${ as $${")
		return ""
	}
	value, set := os.LookupEnv(match[1])
	if !set {
		n.problem(fmt.Sprintf("the variable %s is not set", match[1]), "export it, or write $${ for a literal ${")
	}
	return value
}

// text reads a value that messages may quote, so it refuses a misplaced DSN.
func (n node) text() string {
	text := n.secret()
	if dsnForm.MatchString(text) {
		n.problem("this looks like a DSN", "a DSN belongs in a store's mysql list")
		return ""
	}
	return text
}

// texts reads a list of values, or one.
func (n node) texts() []string {
	var texts []string
	for _, item := range n.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// parse converts a value, and returns fallback if it is absent or at fault.
func (n node) parse[T any](fallback T, want string, convert func(string) (T, bool)) T {
	text := n.text()
	if text == "" {
		return fallback
	}
	value, ok := convert(text)
	if !ok {
		n.problem(fmt.Sprintf("%.64q cannot be used here", n.yaml.Value), "write "+want)
		return fallback
	}
	return value
}

func (n node) integer(fallback, least int) int {
	return n.parse(fallback, fmt.Sprintf("a whole number of at least %d, in plain digits", least), func(text string) (int, bool) {
		value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
		return int(value), err == nil && int(value) >= least
	})
}

func (n node) duration(fallback, least time.Duration) time.Duration {
	return n.parse(fallback, fmt.Sprintf("a duration of at least %v with its unit, such as 500ms, 3s or 1h30m", least), func(text string) (time.Duration, bool) {
		value, err := time.ParseDuration(text)
		return value, err == nil && value >= least
	})
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (n node) boolean() bool {
	return n.parse(false, "true or false", func(text string) (value, ok bool) {
		value, ok = booleans[strings.ToLower(text)]
		return value, ok
	})
}

// file reads a path, which is relative to the pipeline file.
func (n node) file() string {
	path := n.text()
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.report.file), path)
}

// choice reads one of some words, in any letter case. The first is the default.
func (n node) choice(words ...string) string {
	return n.parse(words[0], "one of "+strings.Join(words, ", "), func(text string) (string, bool) {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		return words[max(i, 0)], i >= 0
	})
}

func (n node) percent(fallback, least float64) float64 {
	return n.parse(fallback, fmt.Sprintf("a percentage from %g to 100", least), func(text string) (float64, bool) {
		value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		return value, err == nil && value >= least && value <= 100
	})
}

// zone refuses "Local", which means something else on each machine.
func (n node) zone() *time.Location {
	return n.parse(nil, "a zone such as UTC, Europe/Berlin or Asia/Shanghai", func(name string) (*time.Location, bool) {
		location, err := time.LoadLocation(name)
		return location, err == nil && location != time.Local
	})
}
