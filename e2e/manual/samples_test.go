package manual

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// wantLike holds output to a sample of it. Numbers and spacing may differ, and … stands for anything.
func wantLike(t *testing.T, b block, sample, output string) {
	t.Helper()
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(sample), " "))
	pattern = regexp.MustCompile(`\d+(\\\.\d+)?`).ReplaceAllLiteralString(pattern, `[\d.e-]+`)
	if !regexp.MustCompile("^" + strings.ReplaceAll(pattern, "…", ".*") + "$").MatchString(strings.Join(strings.Fields(output), " ")) {
		t.Errorf("%s shows\n%s\nbut the output is\n%s", b, sample, output)
	}
}

// wantColumns requires that output has each table of a sample, going by the columns' names.
func wantColumns(t *testing.T, b block, output string) {
	t.Helper()
	headings := func(text string) (lines []string) {
		for _, line := range regexp.MustCompile(`(?m)^[A-Z ]+$`).FindAllString(text, -1) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return lines
	}
	shown, printed := headings(b.text), headings(output)
	if len(shown) == 0 || slices.ContainsFunc(shown, func(line string) bool { return !slices.Contains(printed, line) }) {
		t.Errorf("%s shows the columns %q, but the output is\n%s", b, shown, output)
	}
}

func TestOutputWithoutServers(t *testing.T) {
	t.Parallel()
	manual, sh := read(t), newShell(t)
	for i, name := range []string{"OLD_DSN", "SHARD0_DSN", "SHARD1_DSN"} {
		sh.export(name, fmt.Sprintf("app@tcp(127.0.0.1:%d)/shop", i+1))
	}
	sh.link(repository, "pipelines")
	// Here the numbers are the point, so only the server may differ.
	routes := manual.next("docs/routing.md#", "console")
	printed, shown := strings.ReplaceAll(sh.follow(routes), "127.0.0.1:2", "10.0.0.2:3306"), stepsOf(routes)[0].output
	if !slices.Equal(strings.Fields(printed), strings.Fields(shown)) {
		t.Errorf("%s shows\n%s\nbut the output is\n%s", routes, shown, printed)
	}

	file := parseBlocks("", readFile(t, repository, "docs/configuration.md"))[0].text
	writeFile(t, strings.NewReplacer("shards:", "shrads:", "to: new", "to: nwe").Replace(file), sh.dir, "shop.yaml")
	if r, sample := sh.try("syncer check shop.yaml").Want(t, 2), manual.next("docs/configuration.md#Errors", "text"); !strings.Contains(r.Stdout+r.Stderr, sample.text) {
		t.Errorf("%s shows\n%s\nbut there came %s", sample, sample.text, r)
	}
}

// shapeOf lists the path and the type of every value in a JSON document.
func shapeOf(t *testing.T, document string) []string {
	var root any
	if err := json.Unmarshal([]byte(document), &root); err != nil {
		t.Fatalf("%s: %v", document, err)
	}
	paths := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			for _, element := range value {
				walk(path+"[]", element)
			}
		default:
			paths[fmt.Sprintf("%s:%T", path, value)] = true
		}
	}
	walk("", root)
	return slices.Sorted(maps.Keys(paths))
}

func TestRecordsHaveTheFieldsShown(t *testing.T) {
	t.Parallel()
	manual, db := read(t), mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE orders (id BIGINT PRIMARY KEY, amount DECIMAL(10,2))", "INSERT INTO orders VALUES (7, 12.50)")
	debezium, canal := kafkatest.Own(t), kafkatest.Own(t)
	node := syncertest.Start(t, syncertest.File(t, `
stores: {shop: {mysql: [%q]}, debezium: %s, canal: %s}
pipelines:
  debezium: {from: shop, to: debezium, tables: [orders]}
  canal: {from: shop, to: canal, tables: [orders]}`, db.DSN, debezium.Store("partitions: 1"), canal.Store("partitions: 1", "format: canal")))
	for heading, cluster := range map[string]*kafkatest.Cluster{"Debezium": debezium, "Canal": canal} {
		node.Wait(t, strings.ToLower(heading))
		db.Exec(t, "UPDATE orders SET amount = amount + 0.5")
		node.Wait(t, strings.ToLower(heading))
		sample, records := manual.next("docs/formats.md#"+heading, "json"), cluster.Read(t, "orders")
		if shown, sent := shapeOf(t, sample.text), shapeOf(t, string(records[len(records)-1].Value)); !slices.Equal(shown, sent) {
			t.Errorf("%s shows\n%v\nbut a record has\n%v", sample, shown, sent)
		}
	}
}
