package binlog

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"syncer/internal/fault"
)

// spool keeps bytes to be read back later: the earlier ones in a file that has no
// name, and so cannot outlive the process, and the later ones in memory.
type spool struct {
	file   *os.File
	onDisk int64
	memory []byte
	limit  int // of memory
}

// Write adds p, and moves everything to the file if memory would pass its limit.
func (s *spool) Write(p []byte) (int, error) {
	if len(s.memory)+len(p) <= s.limit {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "syncer-")
		if err != nil {
			return 0, diskFault(err)
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return 0, diskFault(err)
		}
	}
	n, err := io.Copy(s.file, io.MultiReader(bytes.NewReader(s.memory), bytes.NewReader(p)))
	if err != nil {
		return 0, diskFault(err)
	}
	s.onDisk, s.memory = s.onDisk+n, nil
	return len(p), nil
}

func (s *spool) size() int64 { return s.onDisk + int64(len(s.memory)) }

// reader reads from the start, however often it is called.
func (s *spool) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.onDisk), bytes.NewReader(s.memory))
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // Its contents are no longer wanted.
	}
	*s = spool{}
}

// diskFault is transient, as a full disk is.
func diskFault(err error) error {
	return fault.Transient(fmt.Errorf("keep a large transaction in a temporary file (TMPDIR chooses the folder): %w", err))
}
