package ledger

import (
	"errors"
	"maps"
	"slices"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/sink"
)

// Book is what is saved of one lane. Its JSON is stored. Successive books share
// their maps and slices, so nothing changes those in place.
type Book struct {
	Identity   string              `json:"identity"`
	Epoch      uint64              `json:"epoch"`
	Checkpoint position.Checkpoint `json:"checkpoint,omitempty"`
	Notes      sink.Notes          `json:"notes,omitempty"`
	Doubts     []Raised            `json:"doubts,omitempty"`  // oldest first
	Letters    []Letter            `json:"letters,omitempty"` // oldest first, one for a key
	// Replay has the next claim turn the letters into doubts.
	Replay bool `json:"replay,omitempty"`
}

// Raised is the doubts of one commit about one table.
type Raised struct {
	Number uint64 `json:"number"`
	Table  string `json:"table"`
	// Keys has one key as each of its values. It is empty if every key is in doubt.
	Keys    change.Row `json:"keys,omitempty"`
	Deleted bool       `json:"deleted,omitempty"` // as in sink.Doubt
}

// Letter records a row that the store would not take. It has no column but the key,
// since a replay reads the row from the origin.
type Letter struct {
	Table  string     `json:"table"`
	Row    string     `json:"row"` // the key, for people
	Key    change.Row `json:"raw_key"`
	Reason string     `json:"reason"`
	At     time.Time  `json:"at"`
}

// Entry is one change of a Book. Its JSON is stored.
type Entry struct {
	Epoch uint64 `json:"epoch"`
	// Claim is the identity of a new owner, and Forget has it start from an empty book.
	Claim  string `json:"claim,omitempty"`
	Forget bool   `json:"forget,omitempty"`

	Checkpoint position.Checkpoint `json:"checkpoint,omitempty"`
	Notes      sink.Notes          `json:"notes,omitempty"` // a nil record removes the note
	Doubts     []Raised            `json:"doubts,omitempty"`
	Settles    uint64              `json:"settles,omitempty"`
	Letters    []Letter            `json:"letters,omitempty"`
}

// ErrFenced refuses an entry or a write of an owner that has been replaced.
var ErrFenced = errors.New("another leader has claimed the lane")

// Post returns the book with the entry in it. It is deterministic.
func (b Book) Post(e Entry) (Book, error) {
	switch {
	case e.Claim != "" && e.Epoch > b.Epoch:
		return b.claimed(e), nil
	case e.Claim != "" || e.Epoch != b.Epoch:
		return b, ErrFenced
	}
	b.Checkpoint = e.Checkpoint
	if len(e.Notes) > 0 {
		b.Notes = overlay(maps.Clone(b.Notes), e.Notes)
		maps.DeleteFunc(b.Notes, func(_ string, record []byte) bool { return record == nil })
	}
	b.Doubts = unsettled(slices.Concat(b.Doubts, e.Doubts), e.Settles)
	b.Letters = withLetters(b.Letters, e.Letters)
	return b, nil
}

func (b Book) claimed(e Entry) Book {
	if e.Forget {
		b = Book{}
	}
	b.Identity, b.Epoch = e.Claim, e.Epoch
	if b.Replay {
		b.Doubts = slices.Clone(b.Doubts)
		for _, letter := range b.Letters {
			b.Doubts = append(b.Doubts, Raised{Number: Stamp{Epoch: e.Epoch}.Number(), Table: letter.Table, Keys: change.NewRow(change.Value(letter.Key))})
		}
		b.Letters, b.Replay = nil, false
	}
	return b
}

func overlay(notes, newer sink.Notes) sink.Notes {
	if notes == nil {
		notes = sink.Notes{}
	}
	maps.Copy(notes, newer)
	return notes
}

func unsettled(doubts []Raised, settled uint64) []Raised {
	for len(doubts) > 0 && doubts[0].Number <= settled {
		doubts = doubts[1:]
	}
	return doubts
}

type letterID struct{ table, key string }

func (l Letter) id() letterID { return letterID{l.Table, string(l.Key)} }

// withLetters keeps the latest letter of each key.
func withLetters(letters, newer []Letter) []Letter {
	if len(newer) == 0 {
		return letters
	}
	all := slices.Concat(letters, newer)
	slices.Reverse(all)
	seen := map[letterID]bool{}
	all = slices.DeleteFunc(all, func(l Letter) bool {
		later := seen[l.id()]
		seen[l.id()] = true
		return later
	})
	slices.Reverse(all)
	return all
}
