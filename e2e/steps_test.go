package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// This file has the steps that tests of every rig take.

// wantMentions fails the test unless the text has all the phrases.
func wantMentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no mention of %q in:\n%s", phrase, text)
		}
	}
}

func wantValue(t *testing.T, db *mysqltest.DB, query, want string) {
	t.Helper()
	if got := db.Value(t, query); got != want {
		t.Fatalf("%s gives %s, want %s", query, got, want)
	}
}

func awaitLog(t *testing.T, n *syncertest.Node, phrase string) {
	t.Helper()
	mysqltest.Eventually(t, "the log to say "+phrase, func() error {
		if !strings.Contains(n.Log(), phrase) {
			return errors.New("it does not")
		}
		return nil
	})
}

// awaitOutput repeats a verb until it prints the phrase.
func awaitOutput(t *testing.T, n *syncertest.Node, phrase string, args ...string) {
	t.Helper()
	mysqltest.Eventually(t, fmt.Sprintf("%v to say %s", args, phrase), func() error {
		if result := n.Run(t, args...); !strings.Contains(result.Stdout, phrase) {
			return errors.New(result.String())
		}
		return nil
	})
}

func verbJSON[T any](t *testing.T, n *syncertest.Node, code int, args ...string) (result T) {
	t.Helper()
	printed := n.Run(t, append(args, "--json")...).Want(t, code)
	if err := json.Unmarshal([]byte(printed.Stdout), &result); err != nil {
		t.Fatalf("%v in %s", err, printed)
	}
	return result
}

// asRoot runs statements on a server.
func asRoot(t *testing.T, server *testbed.MySQL, statements string) {
	t.Helper()
	if _, err := server.Admin().ExecContext(t.Context(), statements); err != nil {
		t.Fatalf("%s: %v", statements, err)
	}
}

func restartServer(t *testing.T, server *testbed.MySQL) {
	t.Helper()
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// crashSeed is new on every run, unless SYNCER_SEED repeats an earlier one.
func crashSeed(t *testing.T) uint64 {
	seed := uint64(rand.Uint32())
	if text := os.Getenv("SYNCER_SEED"); text != "" {
		var err error
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			t.Fatalf("SYNCER_SEED: %v", err)
		}
	}
	t.Logf("SYNCER_SEED=%d", seed)
	return seed
}
