package mysql

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"syncer/internal/mysqlconn"
	"syncer/sink"
)

// doubtsPerPart keeps a stored record far below the packet limit.
const doubtsPerPart = 1000

// Doubts implements sink.Lane.
func (l *Lane) Doubts(ctx context.Context, limit int) (doubts []sink.Doubt, through uint64, err error) {
	defer func() { err = l.wrap("read the pending repairs of", mysqlconn.Classify(err)) }()
	// Whole commits are taken, oldest first, until they reach the limit.
	rows, err := l.pool.QueryContext(ctx, fmt.Sprintf(`SELECT commit_number, record FROM _syncer.doubts WHERE %s AND commit_number <= (
		SELECT MAX(commit_number) FROM (
			SELECT commit_number, SUM(size) OVER (ORDER BY commit_number, part) - size AS earlier
			FROM (SELECT commit_number, part, size FROM _syncer.doubts WHERE %[1]s ORDER BY commit_number, part LIMIT %[2]d) oldest
		) summed WHERE earlier < %[2]d) ORDER BY commit_number, part`, l.row, max(limit, 1)))
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var record []byte
		var part []sink.Doubt
		if err := rows.Scan(&through, &record); err != nil {
			return nil, 0, err
		}
		if err := json.Unmarshal(record, &part); err != nil {
			return nil, 0, err
		}
		doubts = append(doubts, part...)
	}
	return doubts, through, rows.Err()
}

// storeDoubts discards the doubts that the batch settles and stores those it raised.
func (c *commit) storeDoubts(ctx context.Context) error {
	l := c.lane
	if c.batch.Settles > 0 {
		c.script.addf("DELETE FROM _syncer.doubts WHERE %s AND commit_number<=%d", l.row, c.batch.Settles)
	}
	part := 0
	for doubts := range slices.Chunk(c.doubts, doubtsPerPart) {
		record, err := json.Marshal(doubts)
		if err != nil {
			return err
		}
		c.script.addf("INSERT INTO _syncer.doubts (pipeline, db, commit_number, part, size, record) VALUES (%s,%d,%d,%d,%s)",
			l.values, l.number+1, part, len(doubts), mysqlconn.QuoteText(string(record)))
		if err := c.script.spill(ctx); err != nil {
			return err
		}
		part++
	}
	return nil
}
