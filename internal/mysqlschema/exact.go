package mysqlschema

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/schema"
)

// errDenied is MySQL's number for a privilege that is missing on a database.
const errDenied = 1044

// beyondUTF8MB3 lists the character sets that have characters which MySQL's own, utf8mb3, lacks.
var beyondUTF8MB3 = []string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"}

// NeedsProbe reports whether only a temporary table can tell a column's members.
func NeedsProbe(c schema.Column) bool {
	return c.Type.Labels() != nil && strings.Contains(string(c.Type), "?") && slices.Contains(beyondUTF8MB3, c.Charset)
}

// describeExactly gets at what SHOW CREATE TABLE prints as a question mark: the
// characters outside utf8mb3 in expressions and in the members of ENUM and SET.
func describeExactly(ctx context.Context, conn *sql.Conn, database, table string) (*schema.Table, error) {
	if _, err := conn.ExecContext(ctx, "SET character_set_results = binary"); err != nil {
		return nil, err
	}
	text, failed := showCreate(ctx, conn, mysqlconn.QuoteName(database, table))
	if _, err := conn.ExecContext(ctx, "SET character_set_results = utf8mb4"); failed != nil || err != nil {
		return nil, cmp.Or(failed, err)
	}
	def, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	for i, c := range def.Columns {
		if !NeedsProbe(c) {
			continue
		}
		def.Columns[i].Type, err = exactMembers(ctx, conn, database, table, c)
		if mysqlconn.Code(err) == errDenied {
			return nil, fault.Problem{Where: "column " + c.Name,
				What: "a member shows a question mark, which may stand for another character, and only a temporary table can tell",
				Fix:  "GRANT CREATE TEMPORARY TABLES ON " + mysqlconn.QuoteName(database) + ".* to the pipeline's account"}
		}
		if err != nil {
			return nil, err
		}
	}
	return def, nil
}

// exactMembers returns the type of an ENUM or SET column, by storing each member
// by its number in a temporary table and reading it back.
func exactMembers(ctx context.Context, conn *sql.Conn, database, table string, c schema.Column) (_ schema.Type, err error) {
	probe := mysqlconn.QuoteName(database, "_syncer_members")
	_, err = conn.ExecContext(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s (n INT PRIMARY KEY) SELECT 0 n, %s label FROM %s LIMIT 0",
		probe, mysqlconn.QuoteName(c.Name), mysqlconn.QuoteName(database, table)))
	if err != nil {
		return "", err
	}
	defer func() {
		_, failed := conn.ExecContext(ctx, "DROP TEMPORARY TABLE "+probe)
		err = cmp.Or(err, failed)
	}()
	members := make([]string, len(c.Type.Labels()))
	for i := range members {
		number := uint64(i + 1)
		if c.Type.Kind() == change.Set {
			number = 1 << i
		}
		members[i] = fmt.Sprintf("(%d,%d)", i, number)
	}
	if _, err := conn.ExecContext(ctx, "INSERT "+probe+" (n, label) VALUES "+strings.Join(members, ",")); err != nil {
		return "", err
	}
	rows, err := conn.QueryContext(ctx, "SELECT label FROM "+probe+" ORDER BY n")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	for members = nil; rows.Next(); {
		var member string
		if err := rows.Scan(&member); err != nil {
			return "", err
		}
		members = append(members, mysqlconn.QuoteText(member))
	}
	return schema.Type(c.Type.Base() + "(" + strings.Join(members, ",") + ")"), rows.Err()
}
