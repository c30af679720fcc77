package config

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"syncer/internal/mysqlconn"
)

// StateDatabase holds checkpoints on every server that is written.
const StateDatabase = "_syncer"

func readDatabases(list node) []Database {
	var databases []Database
	labels, places := map[string]int{}, map[string]int{}
	for index, n := range list.list() {
		db := readDatabase(n, index)
		place := db.Endpoint.Addr() + "/" + db.Endpoint.Database()
		if line, taken := labels[db.Name]; taken {
			n.problem(fmt.Sprintf("the database on line %d is named %s too", line, db.Name), "give each a name of its own")
		}
		if line, taken := places[place]; taken && db.Endpoint.Database() != "" {
			n.problem(fmt.Sprintf("this is the same database as on line %d", line), "list each database once; shards says how many tables they hold")
		}
		labels[db.Name], places[place] = n.line, n.line
		databases = append(databases, db)
	}
	return databases
}

// dsnOrMap reads a bare DSN as the map that has only that.
func dsnOrMap(n node, more ...string) fields {
	if n.is(yaml.MappingNode) {
		return n.fields(append([]string{"dsn", "password_file", "tls"}, more...)...)
	}
	return fields{node: n, values: map[string]node{"dsn": n}}
}

func readDatabase(n node, index int) Database {
	f := dsnOrMap(n, "name", "replicas", "failover")
	db := Database{Name: strconv.Itoa(index)}
	if name := f.get("name").text(); name != "" {
		f.get("name").checkLabel(name)
		db.Name = name
	}
	options := mysqlconn.Options{Failover: f.get("failover").texts()}
	db.Endpoint = readEndpoint(f, &options)
	if db.Endpoint.Database() == StateDatabase {
		n.problem("the database "+StateDatabase+" is reserved", "use another")
	}
	for _, item := range f.get("replicas").list() {
		inherited := options
		inherited.Failover, inherited.ServerName = nil, ""
		replica := readEndpoint(dsnOrMap(item), &inherited)
		if a, b := replica.Database(), db.Endpoint.Database(); a != b && a != "" && b != "" {
			item.problem("the replica's DSN names another database than its primary's", "end both with /"+b)
		}
		db.Replicas = append(db.Replicas, replica)
	}
	return db
}

// readEndpoint overrides the options with those in f.
func readEndpoint(f fields, o *mysqlconn.Options) mysqlconn.Endpoint {
	var dsn string
	at := f.need("dsn", `add dsn: "user:password@tcp(host:3306)/database"`)
	ok := f.clean(func() {
		dsn = at.secret()
		if f.get("password_file").given() || hasPassword(dsn) {
			o.PasswordFile = f.get("password_file").file()
		}
		if f.get("tls").given() {
			tls := f.get("tls").filled().fields("ca", "cert", "key", "server_name")
			o.CAFile, o.CertFile, o.KeyFile = tls.get("ca").file(), tls.get("cert").file(), tls.get("key").file()
			o.ServerName = tls.get("server_name").text()
		}
	})
	if !ok || dsn == "" {
		return mysqlconn.Endpoint{}
	}
	endpoint, err := mysqlconn.ParseEndpoint(dsn, *o)
	if err != nil {
		f.problem(err.Error(), "correct this entry; docs/configuration.md lists its forms")
	} else if endpoint.Database() == "" {
		at.problem("the DSN names no database", "end it with /database")
	}
	return endpoint
}

func hasPassword(dsn string) bool {
	colon := strings.IndexByte(dsn, ':')
	return colon >= 0 && colon < strings.LastIndexByte(dsn, '@')
}
