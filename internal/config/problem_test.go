package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func problems(t *testing.T, text string) []string {
	t.Helper()
	_, err := Parse("f.yaml", []byte(text))
	bad, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	if strings.Contains(err.Error(), password) {
		t.Errorf("the password shows: %v", err)
	}
	var lines []string
	for _, p := range bad.Problems {
		lines = append(lines, p.Error())
	}
	return lines
}

func TestEachMistakeGivesOneProblemAtItsLine(t *testing.T) {
	const dsn = `"app:hunter2@tcp(127.0.0.1:1)/shop"`
	t.Setenv("EMPTY", "")
	t.Setenv("DSN", "app:hunter2@tcp(127.0.0.1:1)/shop")
	table := func(settings string) string {
		return edit(t, "[orders, regions]", "\n      - name: orders\n        "+settings)
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct {
		line       int
		want, text string
	}{
		{1, "the file is empty", "# nothing\n"},
		{1, "must be a map", "app:hunter2@tcp(127.0.0.1:1)/shop"},
		{1, "larger than 1 MiB", valid + strings.Repeat("#", maxBytes)},
		{1, "nested more than", strings.Repeat("[", 99) + strings.Repeat("]", 99)},
		{1, "nested more than", "a: &a {<<: *a}"},
		{6, "aliases written out", bomb},
		{15, "second YAML document", valid + "---\n" + valid},
		{14, "not UTF-8", valid + "# caf\xe9\n"},
		{11, "indented with a tab", edit(t, "    from", "\tfrom")},
		{12, "not an ordinary space", edit(t, "to: ", "to:\u00a0")},
		{1, "Markdown fence", "```yaml\n" + valid + "```\n"},
		{13, "not valid YAML", edit(t, "    tables", "   tables")},
		{3, "not valid YAML", edit(t, dsn, "${DSN}")},
		{7, "not valid YAML", edit(t, `04}"}`, `04}"`)},
		{8, "expected ',' or '}'", edit(t, "broadcast}", "broadcast")},
		{13, "expected ',' or ']'", edit(t, "regions]", "regions")},
		{9, "expected ':'", edit(t, "pipelines:", "pipelines")},
		{12, "expected ':'", edit(t, "to: new", "to new\n\n    # all of them")},
		{13, "expected ':'", edit(t, "tables: ", "tables ")},
		{3, "quote is not closed", edit(t, `/shop"`, "/shop")},
		{11, "quote is not closed", edit(t, "from: old", "from: 'old")},
		{13, "put a space before the #", edit(t, "[orders, regions]", "[orders, regions]# both")},
		{3, "names no anchor", edit(t, dsn, "app:a,*hunter2")},
		{12, "already given on line 11", edit(t, "    to:", "    from: old\n    to:")},
		{13, `unknown key "table"; fix: did you mean "tables"?`, edit(t, "tables", "table")},
		{7, `did you mean "shards"?`, edit(t, "shards:", "shard:")},
		{7, "put a space after", edit(t, "shards: 8", "shards:8")},
		{10, "to is missing", edit(t, "    to: new\n", "")},
		{12, `no store "nwe"; fix: did you mean "new"?`, edit(t, "to: new", "to: nwe")},
		{10, "name cannot be used", edit(t, "reshard", "re/shard")},
		{13, "nothing is listed", edit(t, "[orders, regions]", "[]")},
		{13, "no value is given", edit(t, "[orders, regions]", "")},
		{13, "orders is already listed", edit(t, "regions]", "orders]")},

		{3, "variable SYNCER_UNSET is not set", edit(t, dsn, `"${SYNCER_UNSET}"`)},
		{3, "the value is empty", edit(t, dsn, `"${EMPTY}"`)},
		{3, "does not start a variable", edit(t, "hunter2", "${hunter2")},
		{3, "DSN is not of the form", edit(t, dsn, "app:hunter2")},
		{3, "DSN is not of the form", edit(t, dsn, "'mysql://app:hunter2@127.0.0.1/shop'")},
		{3, "not a key with a value", edit(t, dsn, `{dsn: "${DSN}", hunter2}`)},
		{3, "names no database", edit(t, "/shop", "/")},
		{3, "reserved", edit(t, "/shop", "/_syncer")},
		{3, "no-such.pem", edit(t, dsn, `{dsn: "${DSN}", tls: {ca: no-such.pem}}`)},
		{3, "another database", edit(t, dsn, `{dsn: "${DSN}", replicas: ["${DSN}2"]}`)},
		{5, "same database as on line 5", edit(t, ")/b", ")/a")},
		{11, "looks like a DSN", edit(t, "from: old", "from: ${DSN}")},
		{11, "cannot be read", edit(t, "mysql: ["+dsn+"]", "elasticsearch: ['http://127.0.0.1:1']")},

		{7, "shards: 7 shards do not fill 2", edit(t, "shards: 8", "shards: 7")},
		{7, "whole number", edit(t, "shards: 8", `shards: "1,024"`)},
		{7, "put it in quotes", edit(t, `"orders_{shard:04}"`, "{shard}")},
		{7, "has 68 characters", edit(t, "orders_{", strings.Repeat("o", 64)+"{")},
		{7, "no database of this name", edit(t, "shards: 8", "shards: 8, placement: {a: 0-7}")},
		{8, "would share the table orders_0000", edit(t, "broadcast", "broadcast, name: orders_0000")},
		{13, `or is "regions" meant`, edit(t, "regions]", "region]")},
		{4, `did you mean "orders"?`, edit(t, "  new:", "    layout: {ordres: {key: id, route: mod, shards: 2}}\n  new:")},
		{12, "reads and writes store old", edit(t, "to: new", "to: old")},
		{14, "cycle: new → old → new", valid + "  back: {from: new, to: old, tables: orders}\n"},
		{14, "reshard already writes orders", valid + "  again: {from: old, to: new, tables: orders}\n"},

		{15, "reshard already writes a.regions", edit(t, "pipelines:", "  same: {mysql: me@tcp(127.0.0.1:2)/a}\npipelines:") +
			"  again: {from: old, to: same, tables: regions}\n"},
		{11, "more than 262144 tables", edit(t, "      regions:", "      a: &a {key: k, route: mod, shards: 65536}\n      b: *a\n      c: *a\n      d: *a\n      e: *a\n      regions:")},

		{14, "true or false", valid + "    dual_write: maybe\n"},
		{14, "with its unit", valid + "    cutover: {max_pause: 3}\n"},
		{14, "lists no replicas", valid + "    copy: {from_replica: true}\n"},
		{14, "time_zone is missing", valid + "    copy: {hours: 02:00-06:00}\n"},
		{14, "two different times", valid + "    copy: {hours: 02:00-02:00, time_zone: UTC}\n"},
		{14, "a zone such as", valid + "    copy: {hours: 02:00-06:00, time_zone: Mars}\n"},

		{15, "leading ! as a tag", table("filter: ! (id == 1)")},
		{15, "leading ! as a tag", table("filter: !deleted id > 1")},
		{15, "filter: now() gives", table("filter: at > now()")},
		{15, "rename.a: the column a is renamed but not kept", table("rename: {a: b}\n        drop: a")},
		{16, "compute.type: varchar needs a size", table("compute: {name: c, expr: a,\n          type: VARCHAR}")},
		{15, "type is missing", table("compute: [{name: c, expr: a}]")},
		{15, "put it in quotes", table("compute: [{name: c, expr: a, type: INT, b)}]")},
	} {
		t.Run(c.want, func(t *testing.T) {
			got := problems(t, c.text)
			if len(got) != 1 || !strings.HasPrefix(got[0], fmt.Sprintf("f.yaml:%d: ", c.line)) || !strings.Contains(got[0], c.want) {
				t.Errorf("want one problem on line %d, got\n%s", c.line, strings.Join(got, "\n"))
			}
		})
	}
}

func TestAllProblemsComeAtOnceInLineOrder(t *testing.T) {
	got := problems(t, edit(t, "/shop", "/${SYNCER_UNSET}", "route: mod", "route: hash", "broadcast", "all", "from:", "form:")+"extra: 1\n")
	lines := regexp.MustCompile(`(?m)^f.yaml:\d+`).FindAllString(strings.Join(got, "\n"), -1)
	if fmt.Sprint(lines) != "[f.yaml:3 f.yaml:7 f.yaml:8 f.yaml:11 f.yaml:14]" {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

// Whichever one character is lost or slips in, the password stays out of the messages.
func TestNoSlipShowsThePassword(t *testing.T) {
	for _, text := range []string{valid, strings.ReplaceAll(valid, `"`, "")} {
		for i := range text {
			for _, slip := range []string{"", " ", "\n", ":", ": ", ",", `"`, "{", "[", "*", "&", "!", "${"} {
				slipped := text[:i] + slip + text[i:]
				if slip == "" {
					slipped = text[:i] + text[i+1:]
				}
				if _, err := Parse("f.yaml", []byte(slipped)); err != nil && strings.Contains(err.Error(), password) {
					t.Fatalf("%v\nfrom\n%s", err, slipped)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	f.Add(valid + "    copy: {hours: 22:00-05:00, time_zone: UTC, <<: &a {rows_per_second: 1}}\n    cutover: *a\n")
	f.Add(edit(f, "[orders,", `[{name: orders, drop: [a], rename: {b: c}, filter: "d > 1", compute: {name: e, type: INT, expr: f}},`,
		"shards: 8", "shards: 8, placement: {0: [0-3], 1: [4, 5-7]}"))
	located := regexp.MustCompile(`^f.yaml:[1-9]`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "tls") || strings.Contains(text, "_file") {
			return // These would read files that the fuzzer names.
		}
		file, err := Parse("f.yaml", []byte(text))
		if bad, ok := errors.AsType[*Error](err); ok {
			for _, p := range bad.Problems {
				if !located.MatchString(p.Where) || p.What == "" || p.Fix == "" {
					t.Errorf("incomplete: %v", p)
				}
			}
			return
		}
		if len(file.Pipelines) == 0 || file.Fingerprint() == "" { // It panics if a table lacks a layout.
			t.Error("accepted a file without pipelines")
		}
	})
}
