package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"syncer/internal/searchspec"
	"syncer/route"
)

// Search is a store of Elasticsearch or OpenSearch indexes, one for each table. Its Layout names the alias.
type Search struct {
	searchspec.Store
	common searchspec.Index // for a table without an entry; its Alias is the template
}

const (
	defaultStateIndex = "syncer-state"
	indexFix          = "use up to 64 of a-z, 0-9, _, . and -, starting with a letter or digit"
)

var indexForm = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

func (s *storeEntry) readSearch(n node) {
	f := n.fields("elasticsearch", "index", "layout", "settings", "state_index", "tls", "user", "password", "password_file", "api_key", "api_key_file")
	s.Search = &Search{
		Cluster: readSearchCluster(f), StateIndex: cmp.Or(f.get("state_index").text(), defaultStateIndex), Indexes: map[string]searchspec.Index{},
		common: searchspec.Index{Alias: cmp.Or(f.get("index").text(), "{table}"), Settings: readIndexSettings(f.get("settings"), nil)},
	}
	if !indexForm.MatchString(s.Search.StateIndex) {
		f.get("state_index").problem("this cannot be an index's name", indexFix)
	}
	if !indexForm.MatchString(strings.ReplaceAll(s.Search.common.Alias, "{table}", "t")) {
		f.get("index").problem("this cannot be an index's name", indexFix+", and {table} for the table's name")
		s.Search.common.Alias = "{table}"
	}
	for _, e := range f.get("layout").entries() {
		s.written = append(s.written, e.key)
		entry := e.fields("index", "settings", "mappings")
		index := searchspec.Index{Alias: cmp.Or(entry.get("index").text(), s.Search.common.Alias),
			Settings: readIndexSettings(entry.get("settings"), s.Search.common.Settings)}
		index.Mappings, index.Properties = readMappings(entry.get("mappings"))
		s.addIndex(e.key, index, e.node)
	}
}

// addIndex gives a table its index, whose Alias is still a template.
func (s *storeEntry) addIndex(table string, index searchspec.Index, at node) {
	index.Alias = strings.ReplaceAll(index.Alias, "{table}", strings.ToLower(table))
	if !indexForm.MatchString(index.Alias) || index.Alias == s.Search.StateIndex {
		at.problem(fmt.Sprintf("%.80q cannot be the index of a table", index.Alias),
			fmt.Sprintf("%s; name one in stores.%s.layout, as in orders: {index: shop-orders}", indexFix, s.Name))
		return
	}
	s.Search.Indexes[table] = index
	s.addLayout(route.Spec{Table: table, Databases: 1, Name: index.Alias}, at, func(string) node { return at })
}

func readSearchCluster(f fields) searchspec.Cluster {
	c := searchspec.Cluster{TLS: readClientTLS(f.get("tls"))}
	for _, item := range f.get("elasticsearch").filled().list() {
		text := item.secret()
		switch u, err := url.Parse(text); {
		case text == "":
		case strings.Contains(text, "@"):
			item.problem("the address has credentials in it", "give them as the store's user and password")
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "":
			item.problem("this is not the address of a node", "write one such as http://127.0.0.1:9200")
		case c.TLS != nil && u.Scheme == "http":
			item.problem("the store has tls, and this address would not use it", "write it with https://")
		default:
			u.Path = strings.TrimRight(u.Path, "/")
			c.URLs = append(c.URLs, u)
		}
	}
	either := func(key string) bool { return f.get(key).given() || f.get(key+"_file").given() }
	switch basic := f.get("user").given() || either("password"); {
	case basic && either("api_key"):
		f.problem("both a user and an API key are given", "remove one of the two")
	case basic:
		c.User, c.Password = f.need("user", "add the account's name").text(), readSecret(f, "password")
	case either("api_key"):
		c.APIKey = readSecret(f, "api_key")
	}
	return c
}

// object reads a map, or the file that the setting names, as a JSON object.
func (n node) object() (object searchspec.Object) {
	var text []byte
	if !n.is(yaml.MappingNode) {
		if text = n.content(); len(text) > 0 && json.Unmarshal(text, &object) != nil {
			n.problem("the file is not a JSON object", "correct it")
		}
		return object
	}
	var members map[string]any
	err := n.yaml.Decode(&members)
	if err == nil {
		text, err = json.Marshal(members)
	}
	if err != nil || json.Unmarshal(text, &object) != nil {
		n.problem("this cannot be written as JSON", "give each key once, and put those that are not words in quotes")
	}
	return object
}

// readIndexSettings lays settings over those inherited. The servers take each in several spellings.
func readIndexSettings(n node, inherited searchspec.Object) searchspec.Object {
	settings := searchspec.Object{}
	maps.Copy(settings, inherited)
	var flatten func(prefix string, members searchspec.Object)
	flatten = func(prefix string, members searchspec.Object) {
		for key, value := range members {
			var inner searchspec.Object
			if json.Unmarshal(value, &inner) == nil && inner != nil {
				flatten(prefix+key+".", inner)
			} else {
				settings["index."+strings.TrimPrefix(prefix+key, "index.")] = value
			}
		}
	}
	flatten("", n.object())
	return settings
}

// ownMappings are what syncer depends on to find a document and read it back.
var ownMappings = []string{"_meta", "_routing", "_source"}

func readMappings(n node) (mappings, properties searchspec.Object) {
	mappings = n.object()
	for _, key := range sortedKeys(mappings) {
		switch {
		case slices.Contains(ownMappings, key):
			n.problem(key+" cannot be changed: documents must be found by their id, and read back whole", "remove it")
		case key == "properties" && json.Unmarshal(mappings[key], &properties) != nil:
			n.problem("properties must be a map", "write it as in properties: {status: {type: keyword}}")
		}
	}
	delete(mappings, "properties")
	return mappings, properties
}
