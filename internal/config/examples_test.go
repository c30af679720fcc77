package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"syncer/internal/credentials"
)

func readAll(t *testing.T, patterns ...string) map[string]string {
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

// wantValid holds a file against the loader and the schema.
func wantValid(t *testing.T, place, text string) {
	t.Helper()
	for i, match := range regexp.MustCompile(`\$\{(\w+)\}(/?)`).FindAllStringSubmatch(text, -1) {
		value := fmt.Sprintf("app:pw@tcp(127.0.0.1:%d)", i+1)
		if strings.HasSuffix(match[1], "_URL") {
			value = "http://127.0.0.1:1"
		} else if match[2] == "" {
			value += "/shop"
		}
		t.Setenv(match[1], value)
	}
	if _, err := Parse(filepath.Join(t.TempDir(), "pipeline.yaml"), []byte(text)); err != nil {
		t.Errorf("%s: %v", place, err)
	}
	if err := validate(t, text); err != nil {
		t.Errorf("%s: %v", place, err)
	}
}

func TestExamplesSatisfyLoaderAndSchema(t *testing.T) {
	for path, text := range readAll(t, "../../pipelines/*", "../../deploy/compose/*.yaml") {
		wantValid(t, path, text)
	}
}

func TestManualsYAMLBlocksAreValid(t *testing.T) {
	dir, blocks := t.TempDir(), 0
	if _, err := credentials.Issue(dir, nil, nil); err != nil {
		t.Fatal(err)
	}
	member := dir + "/member/" // The files that the manual names have to exist.
	files := strings.NewReplacer("/run/secrets/shop", member+"token", "ca.pem", member+"ca.pem", "client-", member)
	for path, page := range readAll(t, "../../*.md", "../../docs/*.md", "../../examples/*/*.md") {
		for _, at := range regexp.MustCompile("(?s)```ya?ml\n(.*?)```").FindAllStringSubmatchIndex(page, -1) {
			place, block := fmt.Sprintf("%s:%d", path, 1+strings.Count(page[:at[0]], "\n")), page[at[2]:at[3]]
			var parsed any
			if err := yaml.Unmarshal([]byte(block), &parsed); err != nil {
				t.Errorf("%s: %v", place, err)
			} else if !strings.Contains(block, "scrape_configs:") { // That one is Prometheus's.
				blocks++
				wantValid(t, place, files.Replace(complete(block, parsed)))
			}
		}
	}
	if blocks == 0 {
		t.Error("found no YAML in the manual")
	}
}

// complete builds the least file around a fragment of the manual.
func complete(block string, parsed any) string {
	const (
		stores   = "stores:\n  a: {mysql: '${A}'}\n  b: {mysql: '${B}'}\n"
		pipeline = "pipelines:\n  reshard:\n    from: a\n    to: b\n    tables: [orders]\n"
	)
	indent := func(text string, by int) string {
		return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, strings.Repeat(" ", by)+"$1")
	}
	top, isMap := parsed.(map[string]any)
	switch {
	case !isMap:
		return strings.Replace(stores, " {mysql: '${A}'}\n", "\n    mysql:\n"+indent(block, 6), 1) + pipeline
	case top["stores"] != nil && top["pipelines"] != nil:
		return block
	case top["stores"] != nil:
		return block + "  b: {mysql: '${B}'}\n" + strings.Replace(pipeline, "from: a", "from: old", 1)
	case top["pipelines"] != nil:
		return stores + pipeline + strings.TrimPrefix(block, "pipelines:\n  reshard:\n")
	case top["layout"] != nil:
		kind := "mysql: '${B}'"
		if strings.Contains(block, "mappings:") {
			kind = "elasticsearch: 'http://127.0.0.1:1'"
		} else if strings.Contains(block, `database: "user_id % 8"`) {
			kind = "mysql: ['${B}/0', '${B}/1', '${B}/2', '${B}/3', '${B}/4', '${B}/5', '${B}/6', '${B}/7']"
		}
		layout, _ := top["layout"].(map[string]any)
		return strings.Replace(stores, " {mysql: '${B}'}\n", "\n    "+kind+"\n"+indent(block, 4), 1) +
			strings.Replace(pipeline, "orders", strings.Join(slices.Sorted(maps.Keys(layout)), ", "), 1)
	}
	return stores + pipeline + indent(block, 4)
}
