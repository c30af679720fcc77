package mysql

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"syncer/change"
	"syncer/internal/charset"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
)

// RestoreSession sets a session up for the statements of kept rows.
const RestoreSession = "SET NAMES utf8mb4, time_zone='+00:00', sql_mode='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';"

// Kept is a row as it was before a repair removed or overwrote it.
type Kept struct {
	At       time.Time `json:"at"`
	Table    string    `json:"table"`
	Database string    `json:"database"`
	Shard    string    `json:"shard_table"`
	Key      string    `json:"key"`
	Removed  bool      `json:"removed"` // else overwritten
	// Values are text, or x'…' for bytes that are not; nil is NULL.
	Values map[string]*string `json:"values"`
	// SQL puts the row back, and fails rather than displace any other.
	SQL string `json:"sql"`
}

// ReadKept calls each for the rows that a pipeline has kept in a database since a time, oldest first.
func ReadKept(ctx context.Context, endpoint mysqlconn.Endpoint, pipeline string, since time.Time, each func(Kept) error) error {
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	query := fmt.Appendf(nil, "SELECT kept_at, shard_table, removed, shape, image FROM _syncer.kept"+
		" WHERE pipeline=%s AND db=%s AND kept_at>='%s' ORDER BY kept_at, number LIMIT %d",
		mysqlconn.QuoteText(pipeline), mysqlconn.QuoteText(endpoint.Database()), since.UTC().Format(time.DateTime), 4*keptRows)
	err = conn.Query(ctx, query, func(row change.Row) error {
		v := row.Values(nil)
		var shape keptShape
		at, err := time.Parse(time.DateTime, string(v[0]))
		if err := errors.Join(err, json.Unmarshal(v[3], &shape)); err != nil {
			return err
		}
		k := Kept{At: at, Table: shape.Name, Database: endpoint.Database(), Shard: string(v[1]), Removed: string(v[2]) == "1"}
		k.spell(&shape, change.Row(v[4]))
		return each(k)
	})
	if mysqlconn.Absent(err) {
		return nil
	}
	return err
}

func (k *Kept) spell(shape *keptShape, row change.Row) {
	k.Key, k.Values = shape.DescribeKey(shape.AppendKey(nil, row)), map[string]*string{}
	var assignments, key []string
	for i, v := range row.Values(nil) {
		column := &shape.Columns[i]
		k.Values[column.Name] = readable(column, v)
		assignment := mysqlconn.QuoteName(column.Name) + "=" + printableLiteral(column, v)
		if slices.Contains(shape.Key, i) {
			key = append(key, assignment)
		}
		if !slices.Contains(shape.Generated, column.Name) {
			assignments = append(assignments, assignment)
		}
	}
	table, set := mysqlconn.QuoteName(k.Database, k.Shard), strings.Join(assignments, ", ")
	if k.SQL = fmt.Sprintf("INSERT INTO %s SET %s;", table, set); !k.Removed {
		k.SQL = fmt.Sprintf("UPDATE %s SET %s WHERE %s;", table, set, strings.Join(key, " AND "))
	}
}

// printableLiteral is a literal that survives a terminal and the mysql client.
func printableLiteral(c *change.Column, v change.Value) string {
	switch {
	case v == nil || c.Kind < change.Text || c.Kind == change.JSON || isPlainText(c, v):
		return string(mysqlrow.AppendLiteral(nil, c, v))
	case c.Kind == change.Text:
		return fmt.Sprintf("_%s x'%X'", c.Charset, []byte(v))
	default:
		return fmt.Sprintf("x'%X'", []byte(v))
	}
}

func isPlainText(c *change.Column, v change.Value) bool {
	const longest = 64 << 10 // Longer ones may be sent compressed.
	ascii := !strings.HasPrefix(c.Charset, "utf8")
	return c.Kind == change.Text && len(v) < longest && !bytes.ContainsFunc(v, func(r rune) bool {
		return !unicode.IsPrint(r) || r == unicode.ReplacementChar || ascii && r > unicode.MaxASCII
	})
}

func readable(c *change.Column, v change.Value) *string {
	switch {
	case v == nil:
		return nil
	case c.Kind == change.JSON:
		return new(string(v.JSONText()))
	case c.Kind < change.Text:
		return new(string(v))
	}
	if c.Kind == change.Text {
		if set, err := charset.Lookup(c.Charset); err == nil {
			if text, err := set.AppendUTF8(nil, v); err == nil {
				return new(string(text))
			}
		}
	}
	return new(fmt.Sprintf("x'%X'", []byte(v)))
}
