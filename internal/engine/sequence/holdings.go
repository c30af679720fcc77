package sequence

import (
	"bytes"

	"syncer/change"
	"syncer/sink"
)

// Holdings is which source shards hold some keys. What the stream says of a key
// while the window is open replaces what was read, so even a hot key is repaired.
type Holdings struct {
	keys []change.Row
	// read is written outside the monitor and streamed inside it; both are read once
	// the window has closed. Invariant: streamed has an entry for exactly the keys.
	read, streamed map[string][]holder
	anyShape       *change.Table
	bytes          int
}

type holder struct {
	origin int
	shape  *change.Table
	row    change.Row // nil if the shard no longer holds the key
}

// NewHoldings returns those of the doubts' keys, with no holder yet.
func NewHoldings(doubts []sink.Doubt) *Holdings {
	h := &Holdings{read: map[string][]holder{}, streamed: make(map[string][]holder, len(doubts))}
	for _, d := range doubts {
		if _, known := h.streamed[string(d.Key)]; !known {
			h.keys, h.streamed[string(d.Key)] = append(h.keys, d.Key), nil
			h.bytes += len(d.Key)
		}
	}
	return h
}

// Keys returns each key once.
func (h *Holdings) Keys() []change.Row { return h.keys }

// Bytes is the size of the keys and of all that was found.
func (h *Holdings) Bytes() int { return h.bytes }

// Found notes the rows that a lookup read from a source shard. It is called outside the monitor.
func (h *Holdings) Found(origin int, shape *change.Table, rows []change.Row) {
	h.anyShape = shape
	for _, row := range rows {
		key := string(shape.AppendKey(nil, row))
		h.read[key] = replaceHolder(h.read[key], holder{origin, shape, row})
	}
	h.bytes += change.Size(rows)
}

// Touched is for the Tap of the window.
func (h *Holdings) Touched(origin int, shape *change.Table, key, row change.Row) int {
	holders, wanted := h.streamed[string(key)]
	if !wanted {
		return 0
	}
	h.streamed[string(key)] = replaceHolder(holders, holder{origin, shape, bytes.Clone(row)})
	return 0 // At most one row is kept for each key and shard.
}

func (h *Holdings) holders(key change.Row) []holder {
	holders := h.read[string(key)]
	for _, newer := range h.streamed[string(key)] {
		holders = replaceHolder(holders, newer)
	}
	return holders
}

func replaceHolder(holders []holder, newer holder) []holder {
	if newer.origin == sink.NoOrigin {
		return []holder{newer}
	}
	for i := range holders {
		if holders[i].origin == newer.origin {
			holders[i] = newer
			return holders
		}
	}
	return append(holders, newer)
}
