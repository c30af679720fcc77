package manual

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// claims lists, for each test, the sections whose blocks it checks, YAML of the pipeline file apart.
// "PAGE#" is the text under a page's title. A test of another package is named with its directory.
var claims = map[string][]string{
	"TestRunbookOnStockServers": {
		"README.md#Shard your own database",
		"docs/runbook.md#Prepare the servers", "docs/runbook.md#Plan", "docs/runbook.md#Copy", "docs/runbook.md#Catch up and verify",
		"docs/runbook.md#Move reads", "docs/runbook.md#Move writes", "docs/runbook.md#Roll back", "docs/runbook.md#Finish",
		"docs/runbook.md#Starting over",
		"docs/planning.md#The plan", "docs/schema-changes.md#", "docs/verification.md#", "docs/reads.md#", "docs/http.md#",
		"docs/cutover.md#Following a switch", "docs/monitoring.md#Logs and the audit record",
	},
	"TestClusterStartsAndIsScraped":  {"docs/cluster.md#", "docs/monitoring.md#"},
	"TestExampleServiceTakesAnOrder": {"examples/orders/README.md#"},
	"TestRecordsHaveTheFieldsShown":  {"docs/formats.md#Debezium", "docs/formats.md#Canal"},
	"TestOutputWithoutServers":       {"docs/routing.md#", "docs/configuration.md#Errors"},
	"TestGoBlocksCompile":            {"docs/shardkit.md#", "docs/development.md#Writing a test"},
	"TestInstalling": {
		"docs/install.md#From source", "docs/install.md#From an archive", "docs/install.md#Completion and editors", "docs/install.md#systemd",
	},
	"TestCommandsThatCannotRunHereNameWhatExists": {
		"README.md#", "docs/install.md#Docker", "docs/console.md#Working on it", "docs/development.md#The soak",
	},

	"e2e/TestLeastPrivilegeOverTLS": {"docs/mysql.md#Accounts"},
}

// checkerOf returns the test that checks a block, or "".
func checkerOf(b block) string {
	inManual := filepath.Dir(b.page) == "." || filepath.Dir(b.page) == "docs"
	if b.kind == "yaml" && inManual && !strings.Contains(b.text, "scrape_configs:") {
		return "internal/config/TestManualsYAMLBlocksAreValid"
	}
	for test, sections := range claims {
		if slices.Contains(sections, b.section()) && (!strings.HasPrefix(test, "e2e/") || b.kind == "sql") {
			return test
		}
	}
	return ""
}

func TestEveryBlockHasATest(t *testing.T) {
	checkers := map[string]bool{}
	for _, b := range allBlocks(t) {
		if test := checkerOf(b); test != "" {
			checkers[test] = true
		} else {
			t.Errorf("%s: nothing checks this %q block; have a test run it, and add %q to its claims", b, b.kind, b.section())
		}
	}
	for checker := range checkers {
		dir, test := filepath.Split(checker)
		if dir == "" {
			dir = "e2e/manual"
		}
		if !slices.Contains(testsIn(t, dir), test) {
			t.Errorf("there is no %s", checker)
		}
	}
	for _, b := range parseBlocks("docs/cli.md", "# New\n```\nx\n```\n- item\n  ~~~toml\n  x\n  ~~~\n## More\n```sh\nx\n```\n")[:3] {
		if test := checkerOf(b); test != "" {
			t.Errorf("a new %q block passes for one of %s", b.kind, test)
		}
	}
}
