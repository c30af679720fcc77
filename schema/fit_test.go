package schema_test

import (
	"testing"

	"syncer/schema"
)

func TestEchoes(t *testing.T) {
	column := func(definition string) *schema.Column {
		table, err := schema.Parse("CREATE TABLE `t` (\n  `c` " + definition + "\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4")
		if err != nil {
			t.Fatal(err)
		}
		return &table.Columns[0]
	}
	// The first of each pair holds the second's values, and not the other way round.
	for _, pair := range [][2]string{
		{"bigint", "int"}, {"bigint", "int unsigned"}, {"int unsigned", "tinyint unsigned"}, {"int", "int NOT NULL"},
		{"decimal(12,2)", "decimal(10,2)"}, {"decimal(10,2)", "decimal(10,2) unsigned"}, {"bit(9)", "bit(8)"},
		{"varchar(20)", "varchar(9)"}, {"varchar(9)", "char(9)"}, {"char(10)", "char(9)"}, {"text", "varchar(255)"}, {"longtext", "text"},
		{"varbinary(16)", "binary(16)"}, {"blob", "varbinary(300)"}, {"enum('a','b')", "enum('a')"}, {"set('a',' unsigned')", "set('a')"},
		{"geometry", "point"}, {"point", "point /*!80003 SRID 4326 */"},
	} {
		if a, b := column(pair[0]), column(pair[1]); !a.Echoes(b) || b.Echoes(a) || !a.Echoes(a) {
			t.Errorf("%s holds %s: %t, and the reverse: %t", pair[0], pair[1], a.Echoes(b), b.Echoes(a))
		}
	}
	// Neither holds the other's.
	for _, pair := range [][2]string{
		{"int", "int unsigned"}, {"decimal(12,3)", "decimal(10,2)"}, {"double", "float"}, {"datetime(6)", "datetime"}, {"datetime", "timestamp"},
		{"binary(17)", "binary(16)"}, {"tinytext", "varchar(100)"}, {"text", "blob"}, {"json", "longtext"}, {"enum('a','b')", "enum('b','a')"},
		{"varchar(9)", "varchar(9) CHARACTER SET latin1"}, {"int", "int GENERATED ALWAYS AS (1) STORED"},
	} {
		if a, b := column(pair[0]), column(pair[1]); a.Echoes(b) || b.Echoes(a) {
			t.Errorf("%s and %s are taken to be compatible", pair[0], pair[1])
		}
	}
}
