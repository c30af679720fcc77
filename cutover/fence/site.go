package fence

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
)

// Site is one database on one side of a pipeline.
type Site struct {
	Pipeline string
	Side     cutover.Side
	Where    string // for people
	Endpoint mysqlconn.Endpoint
	// Tables are those that are fenced, each with the name that the pipeline knows it by.
	Tables map[string]string
	// Broadcast marks, by the pipeline's names, those of which every shard has all rows.
	Broadcast map[string]bool
	// Lanes is the name under which the pipeline's lane into this database is stored.
	Lanes     string
	DualWrite bool
}

// id keys the site's rows. Triggers name it, so what goes into it must never change.
func (s Site) id() uint64 {
	return xxhash.Sum64String(fmt.Sprintf("%s\x00%d\x00%s", s.Pipeline, s.Side, s.Endpoint.Database()))
}

func (s Site) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Where, err)
}
