package preflight

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

func parse(t *testing.T, format string, args ...any) *config.File {
	t.Helper()
	file, err := config.Parse("test.yaml", fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// plain is a pipeline p of the table t between two DSNs.
func plain(t *testing.T, from, to string) *config.File {
	t.Helper()
	return parse(t, "stores: {old: {mysql: [%q]}, new: {mysql: [%q]}}\npipelines: {p: {from: old, to: new, tables: [t]}}", from, to)
}

func ends(t *testing.T) (source, target *mysqltest.DB) {
	server := mysqltest.Shared(t, 0)
	return mysqltest.NewDB(t, server), mysqltest.NewDB(t, server)
}

// wantFindings checks that there is one finding for each mention, in order.
func wantFindings(t *testing.T, got []fault.Problem, mentions ...string) {
	t.Helper()
	right := len(got) == len(mentions)
	var list strings.Builder
	for i, p := range got {
		right = right && strings.Contains(p.Error(), mentions[i]) && p.Where != "" && p.What != "" && p.Fix != ""
		fmt.Fprintf(&list, "\n\t%v", p)
	}
	if !right {
		t.Errorf("want findings that mention %q, got:%s", mentions, &list)
	}
}

// wantProblems runs a check in which every server must answer.
func wantProblems(t *testing.T, file *config.File, mentions ...string) Report {
	t.Helper()
	report := Check(t.Context(), file)
	wantFindings(t, report.Problems, mentions...)
	wantFindings(t, report.Unreachable)
	return report
}

// applyFixes does as a report says, where its fixes begin with SQL.
func applyFixes(t *testing.T, server *testbed.MySQL, report Report) {
	t.Helper()
	for _, p := range report.Problems {
		statement, _, _ := strings.Cut(p.Fix, ", then ")
		statement, _, _ = strings.Cut(statement, ", or ")
		if _, err := server.Admin().ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}
