package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"go.yaml.in/yaml/v4"

	"syncer/internal/testbed/syncertest"
)

// copyingGo stands in for the compiler in a release, whose flags would have every package built anew.
const copyingGo = `#!/bin/sh
while [ "$1" != -o ]; do shift; done
cp '%s' "$2"
`

// sandboxedSudo installs beneath $SYSTEM, and holds the other commands to the unit that was installed there.
const sandboxedSudo = `sudo() {
	for last; do :; done
	case $1 in
	install)
		for word; do shift; case $word in /*) word=$SYSTEM$word ;; esac; set -- "$@" "$word"; done
		"$@" ;;
	useradd) grep -qx "User=$last" deploy/syncer.service ;;
	systemctl) test -f "$SYSTEM/etc/systemd/system/$last.service" ;;
	*) false ;;
	esac
}
`

func TestInstalling(t *testing.T) {
	t.Parallel()
	const install = "docs/install.md#"
	manual, sh := read(t), newShell(t)

	clone := sh.another()
	clone.export("GOBIN", clone.dir)
	clone.export("PATH", clone.dir+":"+os.Getenv("PATH"))
	clone.export("GOFLAGS", os.Getenv("GOFLAGS")+" -buildvcs=false")
	clone.dir = absolute(t, repository)
	clone.follow(manual.next(install+"From source", "sh"))

	release := sh.another()
	writeFile(t, fmt.Sprintf(copyingGo, syncertest.Binary(t)), release.dir, "go")
	release.run(fmt.Sprintf(`PATH="$PWD:$PATH" VERSION=v0 PLATFORMS=%s/%s DIST='%s' make -C '%s' release`, runtime.GOOS, runtime.GOARCH, sh.dir, clone.dir))

	system := t.TempDir()
	sh.export("SYSTEM", system)
	sh.export("HOME", t.TempDir())
	sh.export("PATH", system+"/usr/local/bin:"+os.Getenv("PATH"))
	sh.prelude += sandboxedSudo
	sh.change("linux_amd64", runtime.GOOS+"_"+runtime.GOARCH)
	sh.change("syncer demo", "syncer demo --help") // TestDemoMovesEveryRowAndCleansUp runs it.
	sh.run(`mkdir -p "$SYSTEM/usr/local/bin" "$SYSTEM/etc/systemd/system"`)
	sh.follow(manual.next(install+"From an archive", "sh"))
	sh.follow(manual.next(install+"Completion and editors", "sh"))

	sh.dir = filepath.Join(sh.dir, fmt.Sprintf("syncer_v0_%s_%s", runtime.GOOS, runtime.GOARCH))
	commands, variables := manual.next(install+"systemd", "sh"), manual.next(install+"systemd", "ini")
	writeFile(t, variables.text, sh.dir, "syncer.env")
	writeFile(t, readFile(t, sh.dir, "pipelines/reshard.yaml"), sh.dir, "pipeline.yaml")
	sh.follow(commands)
	unit := readFile(t, system, "etc/systemd/system/syncer.service")
	for _, needed := range regexp.MustCompile(`/(etc|usr)/\S+`).FindAllString(unit, -1) {
		readFile(t, system, needed)
	}
	sh.run(`set -a; . "$SYSTEM/etc/syncer/syncer.env"; syncer route "$SYSTEM/etc/syncer/pipeline.yaml" new orders 1`)
}

func testsIn(t *testing.T, dir string) (names []string) {
	paths, err := filepath.Glob(filepath.Join(repository, dir, "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		for _, match := range regexp.MustCompile(`(?m)^func (Test\w+)`).FindAllStringSubmatch(readFile(t, path), -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// These commands need a Docker engine, or would run the tests themselves.
func TestCommandsThatCannotRunHereNameWhatExists(t *testing.T) {
	t.Parallel()
	manual, sh := read(t), newShell(t)
	sh.dir = absolute(t, repository)
	var stack struct {
		Services map[string]struct{ Command string }
	}
	if err := yaml.Unmarshal([]byte(readFile(t, repository, "docker-compose.yml")), &stack); err != nil {
		t.Fatal(err)
	}
	// What a container has: the program, and the credentials that the stack makes.
	volume := t.TempDir()
	sh.change(" /credentials", " "+volume)
	sh.run("syncer " + stack.Services["credentials"].Command)

	for _, section := range claims[t.Name()] {
		b := manual.next(section, "sh")
		for _, step := range stepsOf(b) {
			_, words, err := shellwords.ParseWithEnvs(step.command)
			if err != nil {
				t.Fatalf("%s: %s: %v", b, step.command, err)
			}
			command := strings.Join(words, " ")
			switch {
			case command == "go install ./cmd/syncer": // TestInstalling runs it.
			case words[0] == "syncer":
				sh.run(command + " --help")
			case words[0] == "make":
				sh.run(command + " --dry-run")
			case strings.HasPrefix(command, "go test "):
				pattern := ""
				if at := slices.Index(words, "-run"); at >= 0 {
					pattern = words[at+1]
				}
				dir := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "./") })
				if dir < 0 || !slices.ContainsFunc(testsIn(t, words[dir]), regexp.MustCompile(pattern).MatchString) {
					t.Errorf("%s: %s runs no test", b, command)
				}
			case strings.HasPrefix(command, "docker compose exec ") && stack.Services[words[3]].Command != "":
				if words[4] == "syncer" {
					words = append(words, "--help")
				}
				sh.run(strings.Join(words[4:], " "))
			case command != "docker compose up --build --detach" && command != "docker compose down --volumes":
				t.Errorf("%s: nothing checks %s", b, command)
			}
		}
	}
}
