package testbed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// bareMachine hides every mysqld, installer and cached file, and returns a way to put scripts on PATH.
func bareMachine(t *testing.T) (script func(name, body string) string) {
	bin, home := t.TempDir(), t.TempDir()
	for name, value := range map[string]string{"PATH": bin, "HOME": home, "XDG_CACHE_HOME": home, binaryVariable: "", versionVariable: ""} {
		t.Setenv(name, value)
	}
	return func(name, body string) string {
		path := filepath.Join(bin, name)
		if err := os.WriteFile(path, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+body+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
}

func wantRefusal(t *testing.T, version string, phrases ...string) {
	t.Helper()
	_, err := findMySQL(t.Context(), version)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("want an error that says %q, got %v", phrase, err)
		}
	}
}

func TestWithoutAServerTheErrorSaysWhatToInstall(t *testing.T) {
	script := bareMachine(t)
	wantRefusal(t, "", "micromamba, mamba or conda", "mysql-server 8.4.2", binaryVariable)

	path := script("mysqld", "echo mysqld  Ver 10.11.6-MariaDB-0+deb12u1 for debian-linux-gnu")
	wantRefusal(t, "", "is MariaDB", "micromamba")
	t.Setenv(binaryVariable, path)
	wantRefusal(t, "", binaryVariable, "is MariaDB")

	script("mysqld", "echo mysqld  Ver 5.7.44 for Linux")
	wantRefusal(t, "", "not MySQL 8.0 or later")
}

func TestNamedServerComesBeforePathUnlessItsVersionIsWrong(t *testing.T) {
	script := bareMachine(t)
	onPath := script("mysqld", "echo mysqld  Ver 8.0.40-0ubuntu0.22.04.1 for Linux")
	if got, err := findMySQL(t.Context(), ""); got != (mysqld{onPath, "8.0.40"}) {
		t.Fatalf("found %v, %v", got, err)
	}
	named := script("mine", "echo mysqld  Ver 9.6.0 for Linux")
	t.Setenv(binaryVariable, named)
	if got, err := findMySQL(t.Context(), ""); got != (mysqld{named, MySQL9}) {
		t.Fatalf("found %v, %v", got, err)
	}
	wantRefusal(t, MySQL80, "mysql-server 8.0.33")
}

func TestAFailedInstallIsRedoneOnceFromNothing(t *testing.T) {
	script := bareMachine(t)
	const begin = `while [ "$1" != --prefix ]; do shift; done; echo "$*" >>"$HOME/calls"; mkdir "$2" || exit 1;`
	script("conda", begin+"echo the disk is full; exit 1")
	wantRefusal(t, "", "the disk is full")

	script("conda", begin+"sleep 0.2")
	var group errgroup.Group
	for range 4 {
		group.Go(func() error { _, err := findMySQL(t.Context(), ""); return err })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	calls, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), "calls"))
	if strings.Count(string(calls), "--override-channels --channel conda-forge mysql-server=8.4.2\n") != 2 {
		t.Errorf("want one failed and one good install, got:\n%s", calls)
	}
}
