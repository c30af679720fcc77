package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func parseGrowth(from, to, pipeline string) (*Pipeline, error) {
	file, err := Parse("f.yaml", fmt.Appendf(nil, `
stores:
  one: {mysql: ["u@tcp(a:1)/d"], layout: {t: %s}}
  two: {mysql: ["u@tcp(a:1)/d", "u@tcp(b:1)/d"], layout: {t: %s}}
pipelines:
  p: {from: one, to: two, %s}`, from, to, pipeline))
	if err != nil {
		return nil, err
	}
	return file.Pipelines[0], nil
}

func TestOnlyShardsWithTheSameRowsAreShared(t *testing.T) {
	const four = "{key: k, route: mod, shards: 4}"
	for _, c := range []struct {
		from, to, table string
		moving          []int
	}{
		{four, four, "t", []int{2, 3}},
		{four, "{key: k, route: mod, shards: 4, placement: round_robin}", "t", []int{1, 3}},
		{four, "{key: other, route: mod, shards: 4}", "t", []int{0, 1, 2, 3}},
		{"{key: k, route: mod, shards: 2}", four, "t", []int{0, 1, 2, 3}},
		{four, four, "{name: t, rename: {a: b}}", []int{0, 1, 2, 3}},
		{"{route: broadcast}", "{route: broadcast}", "t", []int{1}},
	} {
		p, err := parseGrowth(c.from, c.to, "tables: ["+c.table+"]")
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Moving(p.To, p.Tables[0]); !slices.Equal(got, c.moving) {
			t.Errorf("%+v: %v move", c, got)
		}
	}
}

func TestCutoverRefusesWhatCannotWork(t *testing.T) {
	for settings, want := range map[string]string{
		"tables: [t], cutover: {hooks: [{}]}":                               "either a url or a command",
		`tables: [t], cutover: {hooks: [{url: "http://h", command: [x]}]}`:  "either a url or a command",
		`tables: [t], cutover: {hooks: [{url: "ftp://h/hush"}]}`:            "not an http or https URL",
		"tables: [t], cutover: {globally_unique: {u: [id]}}":                "no such table",
		"tables: [{name: t, drop: [a]}]":                                    "drops column a",
		`tables: [{name: t, filter: "a > 1"}]`:                              "leaves rows out",
		`tables: [{name: t, compute: [{name: b, type: INT, expr: "a+1"}]}]`: "computes column b",
	} {
		p, err := parseGrowth("{}", "{route: broadcast}", settings)
		if err == nil {
			_, err = p.Reverse()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", settings, err)
		}
	}
}
