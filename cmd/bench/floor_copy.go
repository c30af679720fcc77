package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// copyFloor fills empty shards, and then indexes them.
func (r *rig) copyFloor(ctx context.Context, moves []move) (*floor, error) {
	f, err := r.loadFloor(ctx, moves)
	if err == nil {
		f.script = append(f.script, indexing(moves))
	}
	return f, err
}

// smallShard is the number of rows under which an ALTER TABLE costs more than keeping the indexes up to date.
const smallShard = 10_000

// buildFloor is copyFloor for shards that have yet to be created.
func (r *rig) buildFloor(ctx context.Context, moves []move) (*floor, error) {
	f, err := r.loadFloor(ctx, moves)
	if err != nil {
		return nil, err
	}
	if f.rows >= int64(smallShard*len(moves)*len(moves[0].Shards)) {
		f.script = slices.Concat(creation(moves), f.script, script{indexing(moves)})
		return f, nil
	}
	indexed := slices.Clone(moves)
	for i, m := range moves {
		indexed[i].table.definition = strings.Join(append([]string{m.table.definition}, m.table.indexes...), ", KEY ")
	}
	f.script = slices.Concat(creation(indexed), f.script)
	return f, nil
}

// loadFloor fills empty shards by LOAD DATA. Its files are on disk, so that memory
// does not limit the rows, and last until the next one is made.
func (r *rig) loadFloor(ctx context.Context, moves []move) (*floor, error) {
	dir := r.path("floor")
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	f := &floor{target: r.target}
	var loads [][]string
	for _, m := range moves {
		files, rows, err := m.dump(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("prepare the floor: %w", err)
		}
		f.rows += rows
		for i, file := range files {
			var statements []string
			for _, part := range file.parts(len(moves) == 1 && len(files) == 1) {
				name := fmt.Sprintf("%d-%d", len(loads), len(statements))
				mysql.RegisterReaderHandler(name, part.open)
				statements = append(statements, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET %s", name, m.Shards[i], file.charset))
			}
			loads = append(loads, statements)
		}
	}
	f.script = script{share(loads)}
	return f, nil
}

// A dumpFile holds the rows of one shard.
type dumpFile struct {
	path, charset string
	size          int64
	// marks are the offsets of some rows, at which the file can be split.
	marks []int64
}

const rowsPerMark = 100

// dump writes a file for each shard.
func (m move) dump(ctx context.Context, dir string) (files []dumpFile, rows int64, err error) {
	writers := make([]*bufio.Writer, len(m.Shards))
	for i := range writers {
		out, err := os.CreateTemp(dir, "")
		if err != nil {
			return nil, 0, err
		}
		defer out.Close()
		writers[i], files = bufio.NewWriterSize(out, 64<<10), append(files, dumpFile{path: out.Name(), charset: "utf8mb4"})
	}
	var line []byte
	err = m.scanSources(ctx, func(shard int, r row) error {
		file := &files[shard]
		if file.size == 0 && slices.ContainsFunc(r.columns, func(c column) bool { return c.binary }) {
			file.charset = "binary"
		}
		line = r.appendLine(line[:0])
		file.size += int64(len(line))
		if rows++; rows%rowsPerMark == 0 {
			file.marks = append(file.marks, file.size)
		}
		_, err := writers[shard].Write(line)
		return err
	})
	for i := 0; i < len(writers) && err == nil; i++ {
		err = writers[i].Flush()
	}
	return files, rows, err
}

// A section is a run of whole rows in a file.
type section struct {
	path     string
	from, to int64
}

// parts returns the whole file, or its halves if no other shard is there to occupy the second connection.
func (f dumpFile) parts(alone bool) []section {
	if !alone || len(f.marks) == 0 {
		return []section{{f.path, 0, f.size}}
	}
	middle := f.marks[(len(f.marks)-1)/2]
	return []section{{f.path, 0, middle}, {f.path, middle, f.size}}
}

// open returns a reader that the driver closes, or nil, which fails the statement.
func (s section) open() io.Reader {
	file, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, s.from, s.to-s.from), file}
}
