// Package manual runs the fenced blocks of the Markdown pages as a reader would, on real servers.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

const repository = "../.."

// A block is the text between two fences.
type block struct {
	page    string // relative to the repository
	heading string // the nearest one above it; empty under the page's title
	kind    string // the word after the opening fence
	line    int
	text    string
}

func (b block) String() string { return fmt.Sprintf("%s:%d", b.page, b.line) }

// section names where a block stands, as the claims do.
func (b block) section() string { return b.page + "#" + b.heading }

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, text string, path ...string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(path...), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func parseBlocks(page, text string) (blocks []block) {
	var heading string
	var open *block
	for i, line := range strings.Split(text, "\n") {
		bare := strings.TrimLeft(line, " >")
		fence := strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")
		switch {
		case fence && open == nil:
			open = &block{page: page, heading: heading, kind: strings.Trim(bare, "`~ "), line: i + 1}
		case fence:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		case strings.HasPrefix(line, "##"):
			heading = strings.TrimLeft(line, "# ")
		}
	}
	return blocks
}

// allBlocks returns those of every page, in the order of each.
func allBlocks(t *testing.T) (blocks []block) {
	err := fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".git" || path == "dist":
			return fs.SkipDir
		case strings.HasSuffix(path, ".md"):
			blocks = append(blocks, parseBlocks(path, readFile(t, repository, path))...)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return blocks
}

// A reading hands a test the blocks that it has claimed, and fails it if one is left over.
type reading struct {
	t      *testing.T
	unread []block
}

func read(t *testing.T) *reading {
	r := &reading{t, slices.DeleteFunc(allBlocks(t), func(b block) bool { return checkerOf(b) != t.Name() })}
	t.Cleanup(func() {
		if len(r.unread) > 0 && !t.Failed() {
			t.Errorf("claimed, but never checked: %v", r.unread)
		}
	})
	return r
}

// next returns a section's first block that is still unread.
func (r *reading) next(section, kind string) block {
	r.t.Helper()
	i := slices.IndexFunc(r.unread, func(b block) bool { return b.section() == section })
	if i < 0 || r.unread[i].kind != kind {
		r.t.Fatalf("%s has no %s block next", section, kind)
	}
	b := r.unread[i]
	r.unread = slices.Delete(r.unread, i, i+1)
	return b
}
