package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func output(t *testing.T, args ...string) string {
	var stdout, stderr bytes.Buffer
	if status := execute(t.Context(), args, &stdout, &stderr); status != 0 {
		t.Fatalf("%q: exit status %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

func TestEveryVerbHasExamplesAndIsInTheManual(t *testing.T) {
	reference := readText(t, repository+"/docs/cli.md")
	eachVerb(newRoot(io.Discard, io.Discard), func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		if strings.HasPrefix(path, "syncer completion ") { // These come with cobra's instructions.
			return
		}
		if help := output(t, append(strings.Fields(path)[1:], "--help")...); !strings.Contains(help, "Examples:\n") || !strings.Contains(cmd.Example, path) {
			t.Errorf("%s has no example in its help", path)
		}
		for _, line := range examples[path] {
			if strings.HasPrefix(line, "syncer ") {
				if _, err := parseLine(line, false); err != nil {
					t.Errorf("%s: %v", line, err)
				}
			}
		}
		if cmd.Parent() == cmd.Root() && !strings.Contains(reference, "`"+path) {
			t.Errorf("docs/cli.md lacks %s", path)
		}
	})
}

func TestCompletionOffersWordsAndTheNodesNames(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"pipelines": [{"name": "reshard", "state": "copying", "from": "old", "to": "new"}]}`)
	}))
	defer server.Close()
	t.Setenv("SYNCER_SERVER", server.URL)
	t.Setenv("SYNCER_CREDENTIALS", "")
	for line, want := range map[string]string{
		"wait":                    "reshard copying :4",
		"wait reshard":            ":4",
		"ddl reshard":             "apply skip :4",
		"rate reshard":            "unlimited default :4",
		"reads reshard":           "next auto off brake release :4",
		"reads reshard brake":     "yaml yml :8",
		"check":                   "yaml yml :8",
		"kept f.yaml":             ":4",
		"switch reshard --to":     "new old :4",
		"run f.yaml --log-format": "text json :4",
	} {
		args := append(strings.Fields(cobra.ShellCompRequestCmd+" "+line), "")
		if got := strings.Join(strings.Fields(output(t, args...)), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if script := output(t, "completion", "bash"); !strings.Contains(script, "__start_syncer") {
		t.Errorf("the script is %.100q", script)
	}
}

func TestVersionAndSchemaAreJSON(t *testing.T) {
	var b build
	if err := json.Unmarshal([]byte(output(t, "version", "--json")), &b); err != nil || b.Version == "" || b.Go != runtime.Version() {
		t.Errorf("%+v, %v", b, err)
	}
	if verb, flag := output(t, "version"), output(t, "--version"); verb != flag {
		t.Errorf("%q and %q differ", verb, flag)
	}
	if !json.Valid([]byte(output(t, "schema"))) {
		t.Error("the schema is not JSON")
	}
}

func TestProgressIsABarOnATerminalAndLinesElsewhere(t *testing.T) {
	var screen, pipe bytes.Buffer
	bar := newProgress(&screen, true)
	bar.show(1, 2, "half")
	bar.show(9, 2, "past the estimate")
	if got := screen.String(); strings.Contains(got, "\n") || !strings.Contains(got, "50%") || !strings.Contains(got, "99%") || !strings.Contains(got, "past the") {
		t.Errorf("a terminal got %q", got)
	}
	plain := newProgress(&pipe, false)
	plain.shownAt = time.Now().Add(time.Hour)
	plain.show(0, 0, "too soon")
	plain.shownAt = time.Time{}
	plain.show(1, 4, "due")
	if plain.clear(); pipe.String() != "25%: due\n" {
		t.Errorf("a pipe got %q", &pipe)
	}
}
