package config

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"syncer/internal/fault"
)

// Load reads and checks the file at path. Any error is an *Error.
func Load(path string) (*File, error) {
	text, err := readStart(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, &Error{[]fault.Problem{{Where: path, What: err.Error(), Fix: "give the path of a readable pipeline file"}}}
	}
	return Parse(path, text)
}

// readStart reads no more than it takes to see that a file is too large.
func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, maxBytes+1))
}

// Parse checks the text of a file. Paths in it are relative to the directory of
// name. Any error is an *Error.
func Parse(name string, text []byte) (*File, error) {
	r := &report{file: name}
	var f *File
	if root, ok := parseDocument(r, text); ok {
		f = readFile(root)
	}
	if len(r.entries) > 0 {
		return nil, r.error()
	}
	return f, nil
}

func readFile(root node) *File {
	f := &File{Path: root.report.file, Stores: map[string]*Store{}}
	top := root.fields("stores", "pipelines")
	stores := map[string]*storeEntry{}
	for _, e := range top.need("stores", "add the places where rows live").filled().entries() {
		stores[e.key] = readStore(e.name(), e.node)
		f.Stores[e.key] = stores[e.key].Store
	}
	links := newLinks()
	for _, e := range top.need("pipelines", "add one, as in reshard: {from: old, to: new, tables: [orders]}").filled().entries() {
		f.Pipelines = append(f.Pipelines, readPipeline(e.name(), e.node, stores, links))
	}
	links.checkChains()
	for _, name := range sortedKeys(stores) {
		stores[name].checkTables()
	}
	return f
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
