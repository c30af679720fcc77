package tables

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncer/internal/fault"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/schema"
	"syncer/schema/statement"
)

var definitions = map[string]string{
	"types": `(id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, a TINYINT(1) DEFAULT -1, b INT(5) ZEROFILL, c DECIMAL(10,2) DEFAULT 1.5,
		d FLOAT(7,3), e DOUBLE DEFAULT 1e30, f BIT(9) DEFAULT b'101', g YEAR, h TIME(3), i DATETIME DEFAULT '0000-00-00',
		j TIMESTAMP(6) NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6), k TIMESTAMP(2) NOT NULL DEFAULT '2020-06-01 12:00:00.25',
		l BINARY(4) DEFAULT x'00FF27', m JSON DEFAULT (JSON_ARRAY()), n POINT NOT NULL SRID 4326, o GEOMETRYCOLLECTION, SPATIAL KEY (n)) AUTO_INCREMENT=500`,
	"text": "(`a``b` INT PRIMARY KEY COMMENT 'it''s, \\\\ \\n DEFAULT */', `key` VARCHAR(9) DEFAULT 'NULL', western CHAR(3) CHARACTER SET latin1 DEFAULT 'é'," +
		` exact TEXT COLLATE utf8mb4_bin, old VARCHAR(5) CHARACTER SET utf8mb3, rocket VARCHAR(4) CHARACTER SET utf8mb4 DEFAULT '🚀',
		e ENUM('a,b', 'it''s', '\\', 'é') NOT NULL, s SET('x', 'y') DEFAULT 'x,y', u TEXT, v TEXT,
		FULLTEXT (u), FULLTEXT (v) WITH PARSER ngram, KEY (exact(5) DESC, western) COMMENT 'why' INVISIBLE) CHARSET gbk COMMENT 'ENGINE=x' ROW_FORMAT=COMPACT`,
	"generated": `(id INT PRIMARY KEY, a INT INVISIBLE DEFAULT 3, b INT AS (a + 1) VIRTUAL, c VARCHAR(20) AS (CONCAT(a, 'x''y')) STORED NOT NULL,
		d CHAR(36) DEFAULT (UUID()), j JSON, KEY ((a * 2)), KEY ((CAST(j->'$.ids' AS UNSIGNED ARRAY))), UNIQUE (c),
		CHECK (a > 0), CONSTRAINT named CHECK (d <> 'z') NOT ENFORCED)`,
	"counter in a plain index": `(id INT PRIMARY KEY, n INT NOT NULL AUTO_INCREMENT, KEY (n), KEY (n, id))`,
	"no primary key":           `(a INT, b INT NOT NULL, UNIQUE (a), UNIQUE (b))`,
	"ranges": `(id INT, day DATE, PRIMARY KEY (id, day)) PARTITION BY RANGE (YEAR(day)) SUBPARTITION BY KEY (id) SUBPARTITIONS 2
		(PARTITION old VALUES LESS THAN (2000) COMMENT 'x', PARTITION rest VALUES LESS THAN MAXVALUE)`,
	"lists":  `(id INT, c CHAR(2), PRIMARY KEY (id, c)) PARTITION BY LIST COLUMNS (c) (PARTITION p VALUES IN ('a', ')'))`,
	"hashes": `(id INT PRIMARY KEY) STATS_PERSISTENT=0 PARTITION BY LINEAR KEY ALGORITHM=1 () PARTITIONS 3`,
}

// shown returns MySQL's own account of a table, less what a copy is meant to differ in.
func shown(t *testing.T, db *mysqltest.DB, table string) string {
	t.Helper()
	var text string
	must(t, db.QueryRowContext(t.Context(), "SHOW CREATE TABLE "+table).Scan(new(string), &text))
	text = regexp.MustCompile("CREATE TABLE `\\w+`|CONSTRAINT `\\w+`| AUTO_INCREMENT=\\d+| CHARACTER SET \\w+| COLLATE \\w+|,?\n").ReplaceAllString(text, "\n")
	lines := strings.Split(strings.ReplaceAll(text, "\n  ", "\x00"), "\x00")
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], "\n", "")
	}
	last := len(lines) - 1
	item, options, _ := strings.Cut(lines[last], ") ENGINE")
	lines = append(lines[:last], item, options)
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n" + db.Value(t, "SELECT GROUP_CONCAT(column_name, ':', IFNULL(collation_name, '') ORDER BY ordinal_position)"+
		" FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '"+table+"'")
}

func TestShardsAreDefinedLikeTheSource(t *testing.T) {
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		server := mysqltest.Own(t, testbed.Options{Version: version, Flags: []string{"--character-set-server=latin1", "--default-time-zone=+03:00"}})
		for name, body := range definitions {
			t.Run(version+"/"+name, func(t *testing.T) {
				src, dst := mysqltest.NewDB(t, server), mysqltest.AbsentDB(t, server)
				src.Exec(t, "SET sql_mode = ''", "ALTER DATABASE CHARACTER SET utf8mb4", "CREATE TABLE t "+body)
				def, set, shards := describe(t, setOf(t, src).Databases[0], "t"), setOf(t, dst), spread(2, 1)
				if again, err := schema.Parse(def.String()); err != nil || again.String() != def.String() {
					t.Errorf("Parse reads\n%s\nback as\n%v, %v", def, again, err)
				}
				must(t, set.Create(t.Context(), shards, def, manyRows))
				must(t, set.BuildIndexes(t.Context(), shards, def))
				if got, want := shown(t, dst, "t_1"), shown(t, src, "t"); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

// SHOW CREATE TABLE prints a question mark for each of these characters.
func TestCharactersThatMySQLDoesNotShowSurvive(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	src, dst := mysqltest.NewDB(t, server), mysqltest.NewDB(t, server)
	src.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, mood ENUM('a🚀', 'a😀', 'it''s?') DEFAULT 'a😀', tags SET('🚀', 'b', '😀') COLLATE utf16_bin,
		marked VARCHAR(9) AS (CONCAT(id, '🚀')), western VARCHAR(9) CHARSET latin1) CHARSET utf8mb4 COLLATE utf8mb4_bin`,
		"SET NAMES latin1", "ALTER TABLE t ADD accent VARCHAR(20) AS (CONCAT(western, '\xe9'))")
	def, set := describe(t, setOf(t, src).Databases[0], "t"), setOf(t, dst)
	must(t, set.Create(t.Context(), spread(1, 1), def, manyRows))
	after, err := set.TryAlter(t.Context(), def, "RENAME COLUMN tags TO labels", statement.Session{})
	must(t, err)
	c := schema.Change{Before: def, After: after, Moves: map[string]string{"tags": "labels"}}
	if v := c.Judge(schema.Circumstances{}); v.Inexact {
		t.Errorf("a rename is judged %+v: from\n%s\nto\n%s", v, def, after)
	}
	must(t, set.Alter(t.Context(), spread(1, 1), c, statement.Session{}, func(int) {}))
	dst.Exec(t, "INSERT t_0 (id, mood, labels, western) VALUES (1, 1, 5, 'x'), (2, DEFAULT, 2, 'y'), (3, 3, 0, 'z')")
	got := dst.Value(t, "SELECT GROUP_CONCAT(CONCAT_WS(' ', mood, CONVERT(labels USING utf8mb4) COLLATE utf8mb4_bin, marked, accent) ORDER BY id SEPARATOR '|') FROM t_0")
	if want := "a🚀 🚀,😀 1🚀 xé|a😀 b 2🚀 yé|it's?  3🚀 zé"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	src.Exec(t, "CREATE USER IF NOT EXISTS reader", "GRANT SELECT ON "+src.Name+".* TO reader")
	reader := setOf(t, &mysqltest.DB{Name: src.Name, DSN: strings.Replace(src.DSN, "root", "reader", 1)}).Databases[0]
	if _, err := mysqlschema.Describe(t.Context(), reader.Pool, src.Name, "t"); err == nil || !strings.Contains(err.Error(), "GRANT CREATE TEMPORARY TABLES") {
		t.Errorf("an account that cannot learn the members gets %v", err)
	}
}

// manyRows make indexes wait.
const manyRows = 1 << 40

func TestIndexesWaitAndTheUsersTablesAreLeftAlone(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	src, a, b := mysqltest.NewDB(t, server), mysqltest.NewDB(t, server), mysqltest.AbsentDB(t, server)
	src.Exec(t, "SET sql_generate_invisible_primary_key = ON", "CREATE TABLE parent (id INT PRIMARY KEY)",
		"CREATE TABLE t (u INT, p INT, UNIQUE KEY u (u), KEY p (p), FOREIGN KEY (p) REFERENCES parent (id))")
	a.Exec(t, "CREATE TABLE t_0 (my_row_id BIGINT UNSIGNED PRIMARY KEY, u INT, p INT)")
	def, set, shards := describe(t, setOf(t, src).Databases[0], "t"), setOf(t, a, b), spread(4, 2)
	wantIndexes := func(shard int, want string) {
		t.Helper()
		var names []string
		got := describe(t, set.Databases[shard%2], shards[shard].Table)
		for _, x := range got.Indexes {
			names = append(names, x.Name)
		}
		if strings.Join(names, " ") != want || len(got.ForeignKeys) > 0 {
			t.Errorf("want the indexes %s and no foreign key, got %s", want, got)
		}
	}
	for range 2 {
		must(t, set.Create(t.Context(), shards, def, manyRows))
	}
	wantIndexes(3, "PRIMARY u")
	// As if a process had been killed after this statement.
	b.Exec(t, "ALTER TABLE t_1 ADD KEY p (p)")
	must(t, set.BuildIndexes(t.Context(), shards, def))
	wantIndexes(0, "PRIMARY")
	for shard := 1; shard < 4; shard++ {
		wantIndexes(shard, "PRIMARY u p")
	}

	a.Exec(t, "ALTER TABLE t_2 DROP KEY p")
	must(t, set.BuildIndexes(t.Context(), shards, def))
	wantIndexes(2, "PRIMARY u")

	a.Exec(t, "DROP TABLE t_2")
	must(t, set.Create(t.Context(), shards, def, 100))
	wantIndexes(2, "PRIMARY u p")
}

func TestASilentSessionGivesItsTableUp(t *testing.T) {
	t.Parallel()
	d := setOf(t, mysqltest.NewDB(t, mysqltest.Shared(t, 0))).Databases[0]
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	hold := func(do func() error) error {
		return d.with(ctx, func(s *session) error { return s.exclusively(ctx, "t", do) })
	}
	var successor error
	silent := hold(func() error {
		successor = hold(func() error { return nil })
		return nil
	})
	if successor != nil || !fault.IsTransient(silent) {
		t.Errorf("the successor got %v, and the silent session %v", successor, silent)
	}
}
