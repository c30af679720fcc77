package transform

import (
	"database/sql"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncer/internal/mysqlschema"
	"syncer/internal/testbed/mysqltest"
	"syncer/schema"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// twin is one formula in our language and in SQL.
type twin struct{ expr, sql string }

func join(exprForm, sqlForm string, parts ...twin) twin {
	var exprs, sqls []any
	for _, part := range parts {
		exprs, sqls = append(exprs, part.expr), append(sqls, part.sql)
	}
	return twin{fmt.Sprintf("("+exprForm+")", exprs...), fmt.Sprintf("("+sqlForm+")", sqls...)}
}

func drawNumber(t *rapid.T, depth int) twin {
	if depth == 0 {
		digits := rapid.StringMatching(`nil|-?([0-9]|[1-9][0-9]{0,9}|922337203685477580[0-7]|[0-9]\.5|[1-9][0-9]{0,5}\.[0-9]{1,3})`).Draw(t, "number")
		if digits == "nil" {
			return twin{"none", "CAST(NULL AS DECIMAL)"}
		}
		return twin{"(" + digits + ")", "CAST(" + digits + " AS DECIMAL(25,3))"}
	}
	a, b := drawNumber(t, depth-1), drawNumber(t, 0)
	return rapid.SampledFrom([]twin{
		join("%s + %s", "%s + %s", a, b), join("%s - %s", "%s - %s", b, a), join("%s * %s", "%s * %s", a, b),
		join("%[2]s == 0 ? nil : %[1]s %% %[2]s", "%s %% %s", a, b),
		join("%s ?? %s", "COALESCE(%s, %s)", a, b), join("min(%s, %s)", "LEAST(%s, %s)", a, b), join("max(%s, %s)", "GREATEST(%s, %s)", a, b),
		join("abs(%s)", "ABS(%s)", a), join("floor(%s)", "FLOOR(%s) + 0.0", a), join("ceil(%s)", "CEIL(%s) + 0.0", a), join("int(%s)", "TRUNCATE(%s, 0)", a),
		join("round(%s)", "ROUND(%s)", a), join("round(%s, 2)", "ROUND(%s, 2)", a),
		join("%s ? %s : %s", "IF(%s, %s, %s)", drawCondition(t, depth-1), a, b),
	}).Draw(t, "operation")
}

func drawCondition(t *rapid.T, depth int) twin {
	if depth == 0 {
		a, b := drawNumber(t, 0), drawNumber(t, 0)
		return rapid.SampledFrom([]twin{
			join("%s < %s", "%s < %s", a, b), join("%s != %s", "%s <> %s", a, b), join("%s == nil", "%s IS NULL", a),
			join("%s not in [1, %s]", "%s NOT IN (1, %s)", a, b),
		}).Draw(t, "comparison")
	}
	a, b := drawCondition(t, depth-1), drawCondition(t, depth-1)
	return rapid.SampledFrom([]twin{join("%s and %s", "%s AND %s", a, b), join("%s or %s", "%s OR %s", a, b), join("not %s", "NOT %s", a)}).Draw(t, "logic")
}

func TestArithmeticAndNullsAgreeWithMySQL(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			formula := join("%s ? %s : %s", "IF(%s, %s, %s)", drawCondition(t, 2), drawNumber(t, 1), drawNumber(t, 2))
			if strings.Count(formula.expr, "922337203685477580") > 2 {
				continue // MySQL has only 65 digits.
			}
			var want sql.NullString
			if err := db.QueryRowContext(t.Context(), "SELECT CAST("+formula.sql+" AS DECIMAL(65,9))").Scan(&want); err != nil {
				t.Fatal(err)
			}
			if got, err := compute("DECIMAL(65,9)", formula.expr); err != nil || string(got) != want.String {
				t.Fatalf("%s = %q, %v; MySQL gives %q", formula.expr, got, err, want.String)
			}
		}
	})
}

func describe(t *testing.T, db *mysqltest.DB, table string) *schema.Table {
	t.Helper()
	definition, err := mysqlschema.Describe(t.Context(), db.DB, db.Name, table)
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func TestDefinitionIsOneThatMySQLKeepsAndThePlanFills(t *testing.T) {
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	source.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, shop INT, email VARCHAR(40), code CHAR(4), size INT AS (LENGTH(email)),
		UNIQUE per_shop (shop, email), UNIQUE by_code (code), KEY by_email (email), CHECK (email <> '')) CHARSET latin1`)
	s := Spec{Drop: []string{"email"}, Rename: []Rename{{"id", "new `id`"}, {"code", "sku"}}, Compute: []Compute{{"email", "CHAR(64) NOT NULL", "sha256(email)"}}}
	for name, f := range families {
		if f.size == noDefault {
			name += "(9)"
		}
		s.Compute = append(s.Compute, Compute{"a " + name, name, "nil"})
	}
	s.Compute = append(s.Compute, Compute{"u", "BIGINT UNSIGNED", "1"}, Compute{"d", "NUMERIC(9, 3)", "1"}, Compute{"f", "DATETIME(3)", "nil"})
	transform, problems := New(s)
	if problems != nil {
		t.Fatal(problems)
	}
	in := describe(t, source, "t")
	defined, err := transform.Define(in)
	if err != nil {
		t.Fatal(err)
	}
	target.Exec(t, defined.String())
	made := describe(t, target, "t")
	if !reflect.DeepEqual(made.Columns, defined.Columns) {
		t.Errorf("MySQL made\n%s\nfrom\n%s", made, defined)
	}
	if len(made.Indexes) != 2 || made.Index("by_code").Columns[0] != "sku" || len(made.Checks) != 0 || made.Column("size").Generated {
		t.Errorf("something still rests on the dropped column:\n%s", made)
	}
	if plan, err := transform.Bind(in.Shape("t")); err != nil || !reflect.DeepEqual(plan.Table, made.Shape("t")) {
		t.Errorf("the plan's rows are %+v, %v; the table's are %+v", plan.Table, err, made.Shape("t"))
	}
}
