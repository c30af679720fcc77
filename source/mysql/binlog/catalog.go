package binlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
	"syncer/source"
	"syncer/source/mysql/binlog/rowimage"
)

// seenLimit bounds the memory spent on a server that keeps making new tables.
const seenLimit = 1 << 14

// catalog knows which table a rows event is about, and how to decode its rows.
type catalog struct {
	charsets rowimage.Charsets
	foldCase bool
	followed map[source.Place]*table
	// By the bytes that name a table in its table map; nil if it is not followed.
	seen map[string]*table
	// The tables of the current statement. An id means nothing beyond it.
	bound []binding
	// The latest shape under each pipeline name, so that equal shards share one.
	shapes map[string]*change.Table
	// The current format description, altered to say that there are no checksums.
	format []byte
}

type binding struct {
	id    uint64
	table *table
}

// table is a followed table as of its latest table map.
type table struct {
	source.Shard
	tableMap []byte         // the event's body
	plan     *rowimage.Plan // nil until rows need it
	shape    *change.Table  // that of the last plan
}

func newCatalog(shards []source.Shard, foldCase bool, charsets rowimage.Charsets) *catalog {
	c := &catalog{
		charsets: charsets,
		foldCase: foldCase,
		followed: make(map[source.Place]*table, len(shards)),
		seen:     make(map[string]*table),
		shapes:   make(map[string]*change.Table),
	}
	for _, shard := range shards {
		c.followed[c.fold(shard.Place)] = &table{Shard: shard}
	}
	return c
}

func (c *catalog) fold(n source.Place) source.Place {
	if c.foldCase {
		return source.Place{Database: strings.ToLower(n.Database), Table: strings.ToLower(n.Table)}
	}
	return n
}

func (c *catalog) setFormat(event []byte) {
	c.format = bytes.Clone(event)
	c.format[len(event)-checksumSize-1] = byte(replication.BINLOG_CHECKSUM_ALG_OFF)
}

// Table maps and rows events begin with six bytes of table id and two of flags.
const idAndFlags = 8

func splitIDAndFlags(body []byte) (id uint64, flags uint16) {
	both := binary.LittleEndian.Uint64(body)
	return both & (1<<48 - 1), uint16(both >> 48)
}

// bind takes the body of a table map.
func (c *catalog) bind(body []byte) error {
	r := cursor{rest: body}
	r.bytes(idAndFlags)
	database := r.counted()
	r.bytes(1)
	name := r.counted()
	if r.short {
		return errTruncated
	}
	key := body[idAndFlags : len(body)-len(r.rest)]
	t, ok := c.seen[string(key)]
	if !ok {
		if len(c.seen) >= seenLimit {
			clear(c.seen)
		}
		t = c.followed[c.fold(source.Place{Database: string(database), Table: string(name)})]
		c.seen[string(key)] = t
	}
	if t != nil && (t.plan == nil || !bytes.Equal(t.tableMap[idAndFlags:], body[idAndFlags:])) {
		t.tableMap, t.plan = append(t.tableMap[:0], body...), nil
	}
	id, _ := splitIDAndFlags(body)
	c.bound = append(c.bound, binding{id, t})
	return nil
}

func (c *catalog) unbind() { c.bound = c.bound[:0] }

// lookup returns the table bound to id, or nil if it is not followed.
func (c *catalog) lookup(id uint64) (*table, error) {
	for _, b := range c.bound {
		if b.id == id {
			return b.table, nil
		}
	}
	return nil, fmt.Errorf("no table map gives the table with id %d", id)
}

// compile sets the table's plan.
func (c *catalog) compile(t *table) error {
	tableMap, err := c.parse(t.tableMap)
	if err != nil {
		return err
	}
	plan, err := rowimage.Compile(t.Of, tableMap, c.charsets)
	if err != nil {
		return err
	}
	for _, known := range []*change.Table{t.shape, c.shapes[t.Of]} {
		if reflect.DeepEqual(known, plan.Table) {
			plan.Table = known
			break
		}
	}
	t.plan, t.shape, c.shapes[t.Of] = plan, plan.Table, plan.Table
	return nil
}

// parse has the library read a table map, which it does only as part of a stream.
func (c *catalog) parse(body []byte) (*replication.TableMapEvent, error) {
	event := slices.Concat(make([]byte, headerSize), body)
	event[typeAt] = byte(replication.TABLE_MAP_EVENT)
	binary.LittleEndian.PutUint32(event[sizeAt:], uint32(len(event)))

	stream := replication.NewBinlogParser()
	if _, err := stream.Parse(c.format); err != nil {
		return nil, errors.New("no format description precedes the table map")
	}
	parsed, err := stream.Parse(event)
	if detailed, ok := errors.AsType[*replication.EventError](err); ok {
		return nil, errors.New(detailed.Err) // without its dump of the event
	} else if err != nil {
		return nil, err
	}
	return parsed.Event.(*replication.TableMapEvent), nil
}
