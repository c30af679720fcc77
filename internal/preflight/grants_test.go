package preflight

import (
	"testing"

	"pgregory.net/rapid"

	"syncer/internal/testbed/mysqltest"
)

func TestLikeAgreesWithTheServer(t *testing.T) {
	db := mysqltest.Shared(t, 0).Admin()
	text := rapid.StringOfN(rapid.SampledFrom([]rune(`ab%_\.é`)), 0, 4, -1)
	rapid.Check(t, func(rt *rapid.T) {
		pattern, name := text.Draw(rt, "pattern"), text.Draw(rt, "name")
		var want bool
		if err := db.QueryRowContext(t.Context(), "SELECT ? LIKE ? COLLATE utf8mb4_0900_bin", name, pattern).Scan(&want); err != nil {
			rt.Fatal(err)
		}
		if like(pattern).MatchString(name) != want {
			rt.Errorf("the server says %t", want)
		}
	})
}

func FuzzGrants(f *testing.F) {
	f.Add("GRANT SELECT (`a`, ` ON *.*`), INSERT ON `d``b`.`t` TO `u`@`%`", "d`b")
	f.Add("GRANT `role`@`%` TO `u`@`%`", "db")
	f.Add("GRANT PROXY ON ``@`` TO `root`@`localhost`", "db")
	f.Add("GRANT EXECUTE ON PROCEDURE `db`.`p` TO `u`@`%`", "db")
	f.Fuzz(func(t *testing.T, line, database string) {
		g := parseGrant(line)
		if (grants{g}).allow("SELECT", place{database, "t"}, true) && (g.revoked || len(g.privileges) == 0) {
			t.Errorf("%q allows SELECT", line)
		}
	})
}
