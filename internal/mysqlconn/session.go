package mysqlconn

import "strings"

// sessionSettings overrides every server default that could change what our
// statements read, write or mean. It holds only what an account without
// privileges may set. The version comments let us get far enough on an
// unsupported server to say that it is unsupported.
const sessionSettings = `SET NAMES utf8mb4 /*!80000 COLLATE utf8mb4_0900_ai_ci */,
 sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION',
 time_zone = '+00:00', lc_messages = 'en_US', autocommit = 1, completion_type = 'NO_CHAIN',
 sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615, sql_big_selects = 1,
 sql_safe_updates = 0, sql_auto_is_null = 0, sql_buffer_result = 0, sql_notes = 1, unique_checks = 1,
 sql_quote_show_create = 1, group_concat_max_len = 4294967295,
 wait_timeout = 86400, net_read_timeout = 3600, net_write_timeout = 3600
 /*!80000 , max_execution_time = 0, transaction_isolation = 'REPEATABLE-READ', transaction_read_only = 0,
 explicit_defaults_for_timestamp = 1, information_schema_stats_expiry = 0, range_optimizer_max_mem_size = 0 */
 /*!80030 , show_gipk_in_create_table_and_information_schema = 1 */`

// keepKeys stops the server from adding a primary key to the tables we create.
// It takes SESSION_VARIABLES_ADMIN, which preflight asks for where it matters.
const keepKeys = "/*!80030 SET sql_generate_invisible_primary_key = 0 */"

// setUp returns the statement that starts a session. The session holds a lock
// of the given name, by which another can find it: a connection id alone may
// mean someone else after a restart or a failover.
func setUp(name string) string {
	return sessionSettings + ", @syncer_session = GET_LOCK(" + QuoteText(name) + ", 0)"
}

// QuoteName spells an identifier, or a qualified one given in parts.
func QuoteName(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}

var textEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`)

// QuoteText spells UTF-8 text as a string literal for this package's sessions.
func QuoteText(s string) string { return "'" + textEscapes.Replace(s) + "'" }
