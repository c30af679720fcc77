package config

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncer/internal/sqltoken"
	"syncer/schema"
)

// Indexing says which indexes a table has in the target. One that is fed through
// Kafka is there to be queried by its shard key, so it is indexed by that.
func (p *Pipeline) Indexing(table Table) schema.Indexing {
	switch {
	case table.Indexes != nil:
		return *table.Indexes
	case p.From.Kafka != nil:
		return schema.Indexing{Lead: p.To.Layout(table.Name).Columns()}
	}
	return schema.Indexing{}
}

var partForm = regexp.MustCompile(`(?is)^(.+?)\s*(?:\(([1-9]\d{0,3})\))?(?:\s+(ASC|DESC))?$`)

// readIndexes returns nil only if the setting is absent.
func readIndexes(n node) *schema.Indexing {
	if !n.given() {
		return nil
	}
	indexes := []schema.OwnIndex{}
	for _, e := range n.entries() {
		if e.key == "" || utf8.RuneCountInString(e.key) > sqltoken.MaxName || strings.EqualFold(e.key, "PRIMARY") {
			e.problem("this cannot be an index's name", "use 1 to 64 characters, other than PRIMARY")
		}
		index := schema.OwnIndex{Name: e.key}
		for _, item := range e.filled().list() {
			index.Parts = append(index.Parts, item.parse(schema.Part{}, "a column, such as seller_id, id DESC or title(20)", readPart))
		}
		indexes = append(indexes, index)
	}
	return &schema.Indexing{Own: indexes}
}

func readPart(text string) (schema.Part, bool) {
	match := partForm.FindStringSubmatch(text)
	if match == nil {
		return schema.Part{}, false
	}
	prefix, _ := strconv.Atoi(match[2]) // No digits are no prefix.
	return schema.Part{Column: match[1], Prefix: prefix, Descending: strings.EqualFold(match[3], "DESC")}, true
}
