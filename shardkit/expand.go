package shardkit

import (
	"fmt"
	"strings"

	"syncer/cutover"
	"syncer/internal/sqltoken"
)

func (at At) expand(s cutover.Side, statement string) (string, error) {
	return expand(statement, func(name string) (string, error) { return at.neighbour(s, name) })
}

// expand puts a quoted table name for each {name} that is not within quotes or a comment.
func expand(statement string, physical func(string) (string, error)) (string, error) {
	var out strings.Builder
	out.Grow(len(statement) + sqltoken.MaxName)
	for {
		brace := nextBrace(statement)
		if brace < 0 {
			out.WriteString(statement)
			return out.String(), nil
		}
		name, rest, _ := strings.Cut(statement[brace+1:], "}")
		table, err := physical(name)
		if err != nil {
			return "", err
		}
		out.WriteString(statement[:brace])
		out.WriteString(sqltoken.Quote(table))
		statement = rest
	}
}

// nextBrace returns the offset of the first { that is not within quotes or a comment, or -1.
func nextBrace(statement string) int {
	if strings.Contains(statement, "{") {
		for token := range sqltoken.Scan(statement, 0) {
			if token.Is("{") {
				return token.Start
			}
		}
	}
	return -1
}

// neighbour returns the physical name of a table, as seen from the rows' shard.
func (at At) neighbour(s cutover.Side, name string) (string, error) {
	other, ok := at.table.kit.tables[name]
	if !ok || !other.liesBeside(at.table) {
		return "", fmt.Errorf("{%s} is not a table of the pipeline that lies beside %s; give both the same key, route and placement, or broadcast it",
			name, at.table.name)
	}
	if layout := other.layouts[s]; split(layout) {
		return layout.Shards()[at.shards[s]].Table, nil
	}
	return other.layouts[s].Shards()[at.shard(s).Database].Table, nil
}
