package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// table reads a definition in which ' stands for a backquote and " for '.
func table(t testing.TB, body string) *Table {
	t.Helper()
	def, err := Parse("CREATE TABLE `t` " + strings.NewReplacer("'", "`", `"`, "'").Replace(body))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

const varied = `('id' bigint(20) unsigned NOT NULL AUTO_INCREMENT, 'a' varchar(9) CHARACTER SET latin1 DEFAULT "x", 'b' enum("p","q,r") NOT NULL,
	'c' int GENERATED ALWAYS AS (length('a')) STORED, 'd' int DEFAULT (('c' + 1)) /*!80023 INVISIBLE */,
	PRIMARY KEY ('id'), UNIQUE KEY 'ab' ('a'(3),'b'), KEY 'c' ('c'), KEY 'f' ((('d' + 1))), CONSTRAINT 't_chk_1' CHECK (('a' <> "a")))
	ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8 /*!50100 TABLESPACE 'x' */ DATA DIRECTORY="/d" /*!50100 PARTITION BY KEY (id) PARTITIONS 2 */`

func TestShape(t *testing.T) {
	got := table(t, varied).Shape("n")
	var columns []string
	for _, c := range got.Columns {
		columns = append(columns, fmt.Sprint(c.Name, ":", c.Kind, ":", c.Charset, c.Labels))
	}
	want := []string{"id:unsigned integer:[]", "a:text:latin1[]", "b:enum:[p q,r]", "c:integer:[]", "d:integer:[]"}
	if !slices.Equal(columns, want) || !slices.Equal(got.Key, []int{0}) {
		t.Errorf("got %q with the key %v", columns, got.Key)
	}
}

func TestKeyIsTheOneThatMySQLLogs(t *testing.T) {
	const columns = `('a' int, 'b' char(9) NOT NULL, 'c' int NOT NULL, 'v' int GENERATED ALWAYS AS ('c') VIRTUAL NOT NULL, `
	for indexes, want := range map[string]string{
		`UNIQUE KEY 'x' ('a'), UNIQUE KEY 'y' ('b'(2)), UNIQUE KEY 'z' ('v'), KEY 'k' ('c')`: "none true",
		`UNIQUE KEY 'x' ('v'), UNIQUE KEY 'y' ('c' DESC,'b')`:                                "(`c` DESC, `b`) true",
		`UNIQUE KEY 'y' ('c'), KEY 'k' ('b')`:                                                "(`c`) false",
		`PRIMARY KEY ('b'(2))`:                                                               "(`b`(2)) true",
	} {
		def := table(t, columns+indexes+")")
		if got := fmt.Sprint(def.Key().spell(), " ", def.HasSecondaryUnique()); got != want {
			t.Errorf("%s: got %s, want %s", indexes, got, want)
		}
	}
}

func TestProject(t *testing.T) {
	got, err := table(t, varied).Project([]Projection{{Name: "key", From: "id"}, {Name: "size", From: "c"}, {Name: "d", From: "d"}, {Name: "a", Type: "TEXT NOT NULL"}})
	want := table(t, `('key' bigint unsigned NOT NULL AUTO_INCREMENT, 'size' int, 'd' int DEFAULT (('size' + 1)) INVISIBLE, 'a' TEXT NOT NULL,
		PRIMARY KEY ('key'), KEY 'c' ('size'), KEY 'f' ((('d' + 1)))) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 PARTITION BY KEY ('key') PARTITIONS 2`)
	if err != nil || got.String() != want.String() {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestJudgeConversions(t *testing.T) {
	for _, c := range []struct {
		from, to         string
		harmless, asAKey bool
	}{
		{"int", "bigint", true, true},
		{"int unsigned", "bigint", true, true},
		{"int unsigned", "int", false, false},
		{"int", "bigint unsigned", false, false},
		{"decimal(5,2)", "decimal(6,3)", true, false},
		{"decimal(5,2)", "decimal(5,3)", false, false},
		{"double", "float", false, false},
		{"datetime", "timestamp", false, false},
		{"time(3)", "time", false, false},
		{"varchar(5)", "varchar(6)", true, true},
		{"varchar(5)", "char(6)", false, false},
		{"varchar(5)", "varchar(5) COLLATE utf8mb4_bin", true, false},
		{"varchar(5)", "varchar(5) CHARACTER SET latin1", false, false},
		{"varchar(100)", "tinytext", false, false},
		{"text CHARACTER SET latin1", "text", false, false},
		{"text CHARACTER SET latin1", "mediumtext", true, false},
		{"text CHARACTER SET utf8mb3", "text", true, false},
		{"binary(4)", "binary(5)", false, false},
		{`enum("a","b")`, `enum("a","b","c")`, true, true},
		{`enum("a","b")`, `enum("b","a")`, true, false},
		{`enum("a","b")`, `enum("a","c")`, false, false},
	} {
		const around = "('id' int NOT NULL, 'c' %s, PRIMARY KEY ('id'))"
		change := Change{Before: table(t, fmt.Sprintf(around, c.from)), After: table(t, fmt.Sprintf(around, c.to))}
		plain, keyed := change.Judge(Circumstances{Strict: true}), change.Judge(Circumstances{Strict: true, ShardKey: []string{"C"}})
		if (plain.Harms == nil) != c.harmless || (keyed.Harms == nil) != c.asAKey || plain.Inexact == c.harmless {
			t.Errorf("%s to %s: got %+v, and as a shard key %+v", c.from, c.to, plain, keyed)
		}
	}
}

func TestCover(t *testing.T) {
	old := table(t, `('id' int NOT NULL, 'gone' text NOT NULL, 'wide' bigint, 'grown' int DEFAULT "1", PRIMARY KEY ('id'), UNIQUE KEY 'w' ('wide'))`)
	next := table(t, `('id' int NOT NULL, 'wide' int NOT NULL, 'grown' bigint DEFAULT "2", 'new' int NOT NULL, PRIMARY KEY ('id'),
		UNIQUE KEY 'n' ('new'), KEY 'g' ('grown'), CONSTRAINT 'c' CHECK (('new' > 0)))`)
	want := table(t, `('id' int NOT NULL, 'gone' text, 'wide' bigint, 'grown' bigint DEFAULT "1", 'new' int NOT NULL DEFAULT "0", PRIMARY KEY ('id'), KEY 'g' ('grown'))`)
	if got, exact, ok := old.Cover(next); !ok || !exact || got.String() != want.String() {
		t.Errorf("got %v, %v, %v\nwant %v", got, exact, ok, want)
	}
	if got, _, ok := old.Cover(table(t, `('id' int NOT NULL, 'wide' date, PRIMARY KEY ('id'))`)); ok {
		t.Errorf("numbers and dates are both to fit %v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(table(f, varied).String())
	f.Add("CREATE TABLE `t` (`a` timestamp DEFAULT '2020-01-01 00:00:00', CONSTRAINT `f` FOREIGN KEY (`a`) REFERENCES `p` (`a`)) PARTITION BY LIST (`a`) (PARTITION p VALUES IN (1))")
	base := table(f, varied)
	f.Fuzz(func(t *testing.T, sql string) {
		def, err := Parse(sql)
		if err != nil {
			return
		}
		def.Shape(def.String())
		for _, c := range []Change{{Before: base, After: def}, {Before: def, After: base}} {
			c.Steps(c.Before)
			c.Judge(Circumstances{})
			c.Spare()
			c.Before.Cover(c.After)
		}
		if steps := (Change{Before: def, After: def}).Steps(def); len(steps) > 0 {
			t.Fatalf("no change takes the steps %q", steps)
		}
	})
}
