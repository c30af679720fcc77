package preflight

import (
	"context"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
	"syncer/schema"
)

// reader fills in a server's facts. The number of its round trips does not
// depend on the number of tables.
type reader struct {
	conn   *mysqlconn.Conn
	server *server
}

func (r reader) query(ctx context.Context, sql string, each func(row []string)) error {
	return r.conn.Query(ctx, []byte(sql), func(row change.Row) error {
		var texts []string
		for _, v := range row.Values(nil) {
			texts = append(texts, string(v))
		}
		each(texts)
		return nil
	})
}

// SHOW CREATE TABLE is parsed as it is under the empty sql_mode. A table that
// somebody holds locked must not hang the check.
const readVariables = `SET sql_mode = '', lock_wait_timeout = 10;
	SHOW GLOBAL VARIABLES WHERE variable_name IN ('version', 'server_uuid', 'lower_case_table_names', 'partial_revokes',
	'log_bin', 'log_bin_trust_function_creators', 'gtid_mode', 'binlog_format', 'binlog_row_image', 'binlog_row_metadata', 'log_replica_updates', 'log_slave_updates',
	'read_only', 'innodb_read_only', 'max_allowed_packet', 'sql_generate_invisible_primary_key', 'sql_require_primary_key')`

func (r reader) variables(ctx context.Context) error {
	r.server.variables = map[string]string{}
	return r.query(ctx, readVariables, func(row []string) { r.server.variables[row[0]] = row[1] })
}

func (r reader) account(ctx context.Context) error {
	return r.query(ctx, "SELECT CURRENT_USER(); SHOW GRANTS", func(row []string) {
		if r.server.account != "" {
			r.server.grants = append(r.server.grants, parseGrant(row[0]))
			return
		}
		user, host, _ := strings.CutLast(row[0], "@")
		r.server.account = mysqlconn.QuoteText(user) + "@" + mysqlconn.QuoteText(host)
	})
}

func (r reader) binlog(ctx context.Context) error {
	if !r.server.may("REPLICATION CLIENT", place{}) {
		return nil
	}
	show := "SHOW MASTER STATUS"
	if r.server.atLeast(8, 2) {
		show = "SHOW BINARY LOG STATUS"
	}
	list := func(names string) []string { return strings.FieldsFunc(names, func(r rune) bool { return r == ',' }) }
	status := &r.server.binlog
	if err := r.query(ctx, show, func(row []string) { status.only, status.ignored = list(row[2]), list(row[3]) }); err != nil {
		return err
	}
	return r.query(ctx, "SHOW REPLICA STATUS", func([]string) { status.replicating = true })
}

// begun finds nothing where there is no `_syncer`, or no right to read it.
func (r reader) begun(ctx context.Context) error {
	const deniedDatabase, deniedTable = 1044, 1142
	r.server.begun = map[copyOf]*note{}
	const sql = `SELECT pipeline, db, SUBSTRING(name, 7), record->>'$.layout', record->>'$.transform', record->>'$.sample'
		FROM _syncer.notes WHERE name LIKE 'table/%'`
	err := r.query(ctx, sql, func(row []string) {
		r.server.begun[copyOf{row[0], row[1], row[2]}] = &note{row[3], row[4], row[5]}
	})
	if code := mysqlconn.Code(err); mysqlconn.Absent(err) || code == deniedDatabase || code == deniedTable {
		return nil
	}
	return err
}

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = mysqlconn.QuoteText(name)
	}
	return "(" + strings.Join(quoted, ",") + ")"
}

func (r reader) catalog(ctx context.Context, databases []string) error {
	r.server.tables = map[place]*table{}
	sql := "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN " + quoteList(databases)
	return r.query(ctx, sql, func(row []string) {
		r.server.tables[r.server.key(place{row[0], row[1]})] = &table{view: row[2] != "BASE TABLE"}
	})
}

func (r reader) definitions(ctx context.Context, places []place) error {
	return r.eachTable(ctx, places, "SHOW CREATE TABLE ", "", func(t *table, row []string) { t.def, t.err = schema.Parse(row[1]) })
}

func (r reader) contents(ctx context.Context, places []place) error {
	return r.eachTable(ctx, places, "SELECT EXISTS (SELECT 1 FROM ", ")", func(t *table, row []string) { t.hasRows = row[0] == "1" })
}

// eachTable runs, for each table, a statement that returns one row, many to a
// round trip. A table for which it fails keeps the error.
func (r reader) eachTable(ctx context.Context, places []place, before, after string, each func(*table, []string)) error {
	const perTrip = 1024
	for len(places) > 0 {
		var statements []string
		for _, p := range places[:min(len(places), perTrip)] {
			statements = append(statements, before+p.quoted()+after)
		}
		err := r.query(ctx, strings.Join(statements, ";"), func(row []string) {
			each(r.server.tables[places[0]], row)
			places = places[1:]
		})
		if err == nil {
			continue
		}
		if fault.IsTransient(err) || mysqlconn.Code(err) == 0 || len(places) == 0 {
			return err
		}
		r.server.tables[places[0]].err, places = err, places[1:]
	}
	return nil
}

// dependents finds the triggers on tables, but for those that know a lane when they see one,
// and the foreign keys that point at them.
func (r reader) dependents(ctx context.Context, databases []string) error {
	sql := `SELECT event_object_schema, event_object_table, 'trigger', trigger_name FROM information_schema.triggers
		WHERE LOCATE('` + loopguard.LaneVariable + `', action_statement) = 0 AND event_object_schema IN ` + quoteList(databases) + `;
		SELECT DISTINCT unique_constraint_schema, referenced_table_name, 'key', CONCAT(constraint_schema, '.', table_name)
		FROM information_schema.referential_constraints WHERE unique_constraint_schema IN ` + quoteList(databases)
	return r.query(ctx, sql, func(row []string) {
		switch t := r.server.tables[r.server.key(place{row[0], row[1]})]; {
		case t == nil:
		case row[2] == "trigger":
			t.triggers = append(t.triggers, row[3])
		default:
			t.referrers = append(t.referrers, row[3])
		}
	})
}
