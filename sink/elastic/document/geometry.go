package document

import (
	"encoding/binary"
	"math"
	"strconv"

	"syncer/change"
)

// earth is the SRID of longitudes and latitudes, which MySQL stores in that order.
const earth = 4326

// The types of well-known binary.
const (
	point = iota + 1
	lineString
	polygon
	multiPoint
	multiLineString
	multiPolygon
	collection
)

var shapeNames = [...]string{point: "POINT", lineString: "LINESTRING", polygon: "POLYGON", multiPoint: "MULTIPOINT",
	multiLineString: "MULTILINESTRING", multiPolygon: "MULTIPOLYGON", collection: "GEOMETRYCOLLECTION"}

// appendGeometry writes well-known text. An SRID that the servers would misread goes before it.
func appendGeometry(dst []byte, v change.Value) []byte {
	g := geometry{rest: v, order: binary.LittleEndian, text: append(dst, '"')}
	if srid := g.count(); srid != 0 && srid != earth {
		g.text = append(strconv.AppendUint(append(g.text, "SRID="...), uint64(srid), 10), ';')
	}
	if g.shape(true); g.broken || len(g.rest) > 0 {
		return nil
	}
	return append(g.text, '"')
}

// geometry reads well-known binary. Once broken, it reads zeros.
type geometry struct {
	rest, text []byte
	order      binary.ByteOrder
	broken     bool
}

func (g *geometry) take(n int) (taken []byte) {
	if g.broken = g.broken || len(g.rest) < n; g.broken {
		return make([]byte, n)
	}
	taken, g.rest = g.rest[:n], g.rest[n:]
	return taken
}

func (g *geometry) count() uint32 { return g.order.Uint32(g.take(4)) }

func (g *geometry) shape(named bool) {
	if g.order = binary.LittleEndian; g.take(1)[0] == 0 {
		g.order = binary.BigEndian
	}
	kind := g.count()
	if g.broken = g.broken || kind < point || kind > collection; g.broken {
		return
	}
	if named {
		g.text = append(append(g.text, shapeNames[kind]...), ' ')
	}
	switch kind {
	case point:
		g.list(1, g.position)
	case lineString:
		g.line()
	case polygon:
		g.list(g.count(), g.line)
	default:
		g.list(g.count(), func() { g.shape(kind == collection) })
	}
}

func (g *geometry) line() { g.list(g.count(), g.position) }

func (g *geometry) list(n uint32, item func()) {
	if n == 0 {
		g.text = append(g.text, "EMPTY"...)
		return
	}
	for g.text = append(g.text, '('); n > 0 && !g.broken; n-- {
		if item(); n > 1 {
			g.text = append(g.text, ", "...)
		}
	}
	g.text = append(g.text, ')')
}

func (g *geometry) position() {
	x, y := math.Float64frombits(g.order.Uint64(g.take(8))), math.Float64frombits(g.order.Uint64(g.take(8)))
	g.text = strconv.AppendFloat(append(strconv.AppendFloat(g.text, x, 'f', -1, 64), ' '), y, 'f', -1, 64)
}
