// Package searchspec describes an Elasticsearch or OpenSearch store as plain data, so
// that a pipeline file can be read without linking a client.
package searchspec

import (
	"crypto/tls"
	"encoding/json"
	"net/url"
	"strings"
)

// Store is a cluster, and the indexes that tables go to.
type Store struct {
	Cluster    Cluster
	StateIndex string
	Indexes    map[string]Index // by table
}

// Cluster says how to reach the nodes of one cluster.
type Cluster struct {
	URLs           []*url.URL // without credentials
	TLS            *tls.Config
	User, Password string
	APIKey         string // encoded, as the server hands it out
}

// String lists the addresses, and no secret.
func (c Cluster) String() string {
	addresses := make([]string, len(c.URLs))
	for i, u := range c.URLs {
		addresses[i] = u.String()
	}
	return strings.Join(addresses, ", ")
}

// Index is where one table goes, and what its owner has asked for there.
type Index struct {
	Alias    string // what applications search
	Settings Object // by their full, dotted names
	Mappings Object // all but the properties
	// Properties take the place of the mappings of their columns, or add fields.
	Properties Object
}

// Object is a JSON object whose members are left as they were written.
type Object map[string]json.RawMessage
