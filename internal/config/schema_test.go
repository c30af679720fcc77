package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("schema.json")
})

func validate(t *testing.T, text string) error {
	schema, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	var file any
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return err
	}
	return schema.Validate(asJSON(file))
}

// asJSON makes text of keys and dates, as editors do.
func asJSON(value any) any {
	switch v := value.(type) {
	case map[any]any:
		object := map[string]any{}
		for key, member := range v {
			object[fmt.Sprint(key)] = member
		}
		return asJSON(object)
	case map[string]any:
		for key := range v {
			v[key] = asJSON(v[key])
		}
	case []any:
		for i := range v {
			v[i] = asJSON(v[i])
		}
	case time.Time:
		return v.String()
	}
	return value
}

func TestSchemaRefusesMistakes(t *testing.T) {
	const file = "stores: {a: {mysql: x}, b: {mysql: y, layout: {t: {key: id, route: mod, shards: 2}}}}\n" +
		"pipelines: {p: {from: a, to: b, tables: [t], dual_write: true, cutover: {max_pause: 3s}}}"
	if err := validate(t, file); err != nil {
		t.Fatal(err)
	}
	for right, wrong := range map[string]string{
		"shards": "shrads", "mod": "modulo", "2": "two", "3s": "3", "true": "maybe", "to: b, ": "", "[t]": "[]", "mysql: x": "mysql: x, kafka: z",
	} {
		if validate(t, strings.Replace(file, right, wrong, 1)) == nil {
			t.Errorf("%q passes in place of %q", wrong, right)
		}
	}
}

// At each map with fixed keys, the loader is offered every word of its own source and of the schema.
func TestSchemaHasExactlyTheLoadersKeys(t *testing.T) {
	root, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	words := map[string]bool{}
	for path, source := range readAll(t, "*.go", "schema.json") {
		for _, match := range regexp.MustCompile(`"([a-z_]+)"`).FindAllStringSubmatch(source, -1) {
			if !strings.HasSuffix(path, "_test.go") {
				words[match[1]] = true
			}
		}
	}
	name, places := filepath.Join(t.TempDir(), "pipeline.yaml"), 0
	var walk func(s *jsonschema.Schema, path string, around func(any) any)
	walk = func(s *jsonschema.Schema, path string, around func(any) any) {
		if s.Ref != nil {
			s = s.Ref
		}
		for _, choice := range s.AnyOf {
			walk(choice, path, around)
		}
		with := func(key string, value any) any {
			object := map[string]any{}
			for _, required := range s.Required {
				object[required] = "x"
			}
			object[key] = value
			return around(object)
		}
		if item, ok := s.Items.(*jsonschema.Schema); ok {
			walk(item, path+"[]", func(v any) any { return around([]any{v}) })
		}
		if member, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
			walk(member, path+".*", func(v any) any { return with("x", v) })
		}
		if len(s.Properties) == 0 {
			return
		}
		places++
		offered := map[string]any{}
		for word := range words {
			if word != "kafka" && word != "elasticsearch" || slices.Contains(s.Required, word) { // Those two decide a store's kind.
				offered[word] = "x"
			}
		}
		text, _ := json.Marshal(around(offered))
		_, err := Parse(name, text)
		said := fmt.Sprint(err)
		accepted := slices.DeleteFunc(slices.Sorted(maps.Keys(offered)), func(word string) bool {
			return strings.Contains(said, fmt.Sprintf("unknown key %q", word))
		})
		if listed := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(accepted, listed) || s.AdditionalProperties != false {
			t.Errorf("at %q the loader takes only %v, and schema.json %v (others: %v)", path, accepted, listed, s.AdditionalProperties)
		}
		for key, member := range s.Properties {
			walk(member, path+"."+key, func(v any) any { return with(key, v) })
		}
	}
	if walk(root, "", func(v any) any { return v }); places < 20 {
		t.Errorf("only %d maps were compared", places)
	}
}
