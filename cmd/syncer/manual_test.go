package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	codeSpan    = regexp.MustCompile("`([^`]+)`")
)

// readTree returns the repository's files whose names have that ending.
func readTree(t *testing.T, ending string) map[string]string {
	texts := map[string]string{}
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, ending):
			texts[path] = readText(t, path)
		}
		return nil
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d of *%s: %v", len(texts), ending, err)
	}
	return texts
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// parseLine takes a shell's line through the command tree, and runs nothing. Prose
// may name a verb without all its arguments, or a flag without its value: that is partial.
func parseLine(line string, partial bool) (*cobra.Command, error) {
	line, _, _ = strings.Cut(line, " #")
	words, err := shellwords.Parse(line) // It stops at a pipe or a redirection.
	if err != nil {
		return nil, err
	}
	cmd, args, err := newRoot(io.Discard, io.Discard).Find(words[1:])
	if err != nil {
		return nil, err
	}
	if cmd.InitDefaultHelpFlag(); cmd.DisableFlagParsing {
		args, err = parseKeyArguments(cmd, args)
	} else {
		err = cmd.ParseFlags(args)
		args = cmd.Flags().Args()
	}
	if err != nil && (!partial || !strings.Contains(err.Error(), "needs an argument")) {
		return nil, err
	}
	for i, arg := range args {
		allowed := expected(cmd, args[:i])
		free := slices.ContainsFunc(allowed, func(word string) bool {
			return word == strings.ToUpper(word) && (!strings.Contains(word, "PER") || regexp.MustCompile(`^[\dA-Z]`).MatchString(arg))
		})
		if !free && !slices.Contains(allowed, arg) && !strings.HasSuffix(cmd.Use, "...") {
			return nil, fmt.Errorf("%q does not fit %q", arg, cmd.Use)
		}
	}
	if partial {
		return cmd, nil
	}
	return cmd, errors.Join(cmd.ValidateArgs(args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// spellings turns a synopsis such as "ddl P [apply|skip]" into one line for each choice.
func spellings(synopsis string) []string {
	line := strings.NewReplacer("[", "", "]", "", `\|`, "|", "\n", " ", "…", "").Replace(synopsis)
	line = regexp.MustCompile(`(--\S+) D\b`).ReplaceAllString(line, "$1 1s")
	line = regexp.MustCompile(`(--\S+) (N|ROWS)\b`).ReplaceAllString(line, "$1 1")
	choices := regexp.MustCompile(`\S+\|\S+`).FindString(line)
	if choices == "" {
		return []string{line}
	}
	var lines []string
	for choice := range strings.SplitSeq(choices, "|") {
		lines = append(lines, spellings(strings.Replace(line, choices, choice, 1))...)
	}
	return lines
}

func TestManualsCommandLinesParse(t *testing.T) {
	invocation := regexp.MustCompile(`^(?:\$ )?(?:\w+=\S+ |go run \./cmd/|docker compose exec \w+ )*(syncer .*)`)
	makefile, lines := readText(t, repository+"/Makefile"), 0
	for path, page := range readTree(t, ".md") {
		check := func(text string, partial bool) {
			if match := invocation.FindStringSubmatch(text); match != nil {
				lines++
				if _, err := parseLine(match[1], partial); err != nil {
					t.Errorf("%s: %s: %v", path, match[1], err)
				}
			} else if match := regexp.MustCompile(`^make (\w+)`).FindStringSubmatch(text); match != nil && !strings.Contains(makefile, "\n"+match[1]+":") {
				t.Errorf("%s: %s: no such target", path, text)
			}
		}
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", " ")) {
				if block[1] == "sh" || block[1] == "console" && strings.HasPrefix(line, "$ ") {
					check(strings.TrimSpace(line), false)
				}
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			for _, line := range spellings(span[1]) {
				check(line, true)
			}
		}
	}
	if lines < 100 {
		t.Errorf("found only %d command lines", lines)
	}
	for _, line := range []string{"syncer stats", "syncer wait", "syncer wait p q", "syncer wait p --timeout soon", "syncer ddl p aply",
		"syncer rate p fast", "syncer verify p --sample --recent", "syncer cluster ad", "syncer route f s t 1 --hx"} {
		if _, err := parseLine(line, false); err == nil {
			t.Errorf("%q passes", line)
		}
	}
}

func TestManualNamesOnlyTestsThatExist(t *testing.T) {
	tests := map[string]bool{}
	for _, source := range readTree(t, "_test.go") {
		for _, match := range regexp.MustCompile(`(?m)^func (\w+)\(`).FindAllStringSubmatch(source, -1) {
			tests[match[1]] = true
		}
	}
	for path, page := range readTree(t, ".md") {
		page = regexp.MustCompile("(?ms)^```go\n.*?^```").ReplaceAllString(page, "")
		for _, name := range regexp.MustCompile(`\b(Test|Fuzz|Benchmark)[A-Z]\w+`).FindAllString(page, -1) {
			if !tests[name] {
				t.Errorf("%s names %s, which does not exist", path, name)
			}
		}
	}
}

func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		kept := regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(kept, " ", "-"))
	}
	return names
}

func TestManualsLinksResolve(t *testing.T) {
	pages := readTree(t, ".md")
	for path, page := range pages {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "code")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(prose, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" && !slices.Contains(anchors(pages[target]), link[2]) {
				t.Errorf("%s: %s has no heading #%s", path, target, link[2])
			}
		}
		if name, ok := strings.CutPrefix(path, repository+"/docs/"); ok && !strings.Contains(pages[repository+"/README.md"], "(docs/"+name+")") {
			t.Errorf("the README does not list %s", path)
		}
	}
}
