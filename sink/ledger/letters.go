package ledger

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"syncer/internal/fault"
)

// MaxLetters is how many dead letters a pipeline keeps before it stops after all.
const MaxLetters = 10_000

// mailbox gathers the dead letters of one commit.
type mailbox struct {
	lane    *Lane
	letters []Letter
	known   map[letterID]bool // of the whole lane; made at the first rejection
}

func (m *mailbox) reject(r Rejection) error {
	cfg := m.lane.cfg
	letter := Letter{Table: r.Table.Name, Row: r.Table.DescribeKey(r.Key), Key: bytes.Clone(r.Key), Reason: r.Reason, At: time.Now().UTC()}
	problem := fault.Problem{Where: fmt.Sprintf("table %s, row %s", letter.Table, letter.Row), What: r.Reason}
	if !cfg.DeadLetters {
		problem.Fix = fmt.Sprintf("%s, then `syncer resume %s`; or set such rows aside with `dead_letters: true`", r.Fix, cfg.Pipeline)
		return problem
	}
	if m.known == nil {
		m.known = m.lane.lettered()
	}
	if m.known[letter.id()] = true; len(m.known) > MaxLetters {
		problem.What += fmt.Sprintf(", and there are %d dead letters already", MaxLetters)
		problem.Fix = fmt.Sprintf("%s, then `syncer dead-letters %s replay`", r.Fix, cfg.Pipeline)
		return problem
	}
	cfg.Log.Warn("dead letter", "table", letter.Table, "row", letter.Row, "reason", r.Reason, "fix", r.Fix)
	m.letters = append(m.letters, letter)
	return nil
}

// lettered returns the keys that have a letter, but for those being saved just now.
func (l *Lane) lettered() map[letterID]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := map[letterID]bool{}
	for _, letter := range slices.Concat(l.cfg.Books.Book().Letters, l.unsaved.Letters) {
		known[letter.id()] = true
	}
	return known
}
