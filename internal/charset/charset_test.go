package charset

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// candidates is SQL for byte strings that include every character of one or two
// bytes, the three-byte characters of EUC-JP, and samples of four-byte ones.
func candidates(name string) string {
	pairs := "SELECT CHAR(a.n, b.n) s FROM bytes a, bytes b WHERE a.n >= 128"
	switch name {
	case "ujis", "eucjpms":
		return pairs + " UNION ALL SELECT CHAR(143, a.n, b.n) FROM bytes a, bytes b WHERE a.n > 160 AND b.n > 160"
	case "gb18030":
		return pairs + " UNION ALL SELECT CHAR(c.n, d.n, a.n, b.n) FROM bytes a, bytes b, bytes c, bytes d" +
			" WHERE a.n > 128 AND b.n BETWEEN 48 AND 57 AND c.n IN (129, 130, 131, 132, 148) AND d.n BETWEEN 48 AND 57"
	}
	if sets[name].wide {
		return fmt.Sprintf("SELECT CAST(CONVERT(t USING %s) AS BINARY) s FROM (SELECT 'a' t UNION ALL SELECT '订单é\uFEFF\uFFFD' UNION ALL SELECT '\uFEFF😀') x", name)
	}
	if sets[name].length != nil {
		return pairs + " UNION ALL SELECT CHAR(n) FROM bytes"
	}
	return "SELECT CHAR(n) s FROM bytes"
}

func TestEveryCharacterReadsAsMySQLConvertsIt(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE bytes WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n+1 FROM c WHERE n < 255) SELECT n FROM c")
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		t.Run(name, func(t *testing.T) {
			set, err := Lookup(name)
			if err != nil {
				t.Fatal(err)
			}
			rows, err := db.QueryContext(t.Context(), fmt.Sprintf(
				"SELECT s, CONVERT(CONVERT(s USING %[1]s) USING utf8mb4) FROM (%[2]s) c WHERE CHAR_LENGTH(CONVERT(s USING %[1]s)) = 1 OR %[3]t",
				name, candidates(name), set.wide))
			if err != nil {
				t.Fatal(err)
			}
			defer rows.Close()
			var read, refused int
			var wrong []string
			for rows.Next() {
				var stored, want []byte
				if err := rows.Scan(&stored, &want); err != nil {
					t.Fatal(err)
				}
				got, err := set.AppendUTF8([]byte("x"), slices.Concat(stored, stored)) // Twice, to test where it ends.
				switch {
				case want == nil, string(want) == "?" && string(stored) != "?": // MySQL has no reading to compare with.
				case err != nil:
					refused++
				case string(got) != "x"+string(want)+string(want):
					wrong = append(wrong, fmt.Sprintf("%X: got %+q, want twice %+q", stored, got[1:], want))
				default:
					read++
				}
			}
			if refused*4 >= read { // Only control codes, and vendors' and users' areas, may be refused.
				t.Errorf("%d characters were read and %d refused", read, refused)
			}
			if len(wrong) > 0 || rows.Err() != nil {
				t.Errorf("%v\n%s", rows.Err(), strings.Join(wrong[:min(len(wrong), 28)], "\n"))
			}
		})
	}
}
