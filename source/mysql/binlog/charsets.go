package binlog

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncer/change"
	"syncer/internal/mysqlconn"
)

// charsets are the character sets of one server. The server does the converting:
// its tables differ in places from everybody else's, and the need is rare.
type charsets struct {
	byCollation map[uint64]string
	convert     func(charset string, text []byte) (string, error)
}

func readCharsets(ctx context.Context, conn *mysqlconn.Conn, pool *sql.DB) (charsets, error) {
	c := charsets{
		byCollation: make(map[uint64]string),
		convert:     func(charset string, text []byte) (string, error) { return convert(ctx, pool, charset, text) },
	}
	err := conn.Query(ctx, []byte("SELECT id, character_set_name FROM information_schema.collations"), func(row change.Row) error {
		id, err := strconv.ParseUint(string(row.Value(0)), 10, 64)
		c.byCollation[id] = string(row.Value(1))
		return err
	})
	return c, err
}

// convert leaves alone any word that is not text, as in a binary literal.
func convert(ctx context.Context, pool *sql.DB, charset string, text []byte) (string, error) {
	var converted sql.NullString
	query := fmt.Sprintf("SELECT CONVERT(CONVERT(x'%x' USING %s) USING utf8mb4)", text, charset)
	if err := pool.QueryRowContext(ctx, query).Scan(&converted); err != nil {
		return "", fmt.Errorf("convert text from %s: %w", charset, mysqlconn.Classify(err))
	}
	if converted.Valid {
		return converted.String, nil
	}
	at := breakNearMiddle(text)
	if at < 0 {
		return string(text), nil
	}
	left, err := convert(ctx, pool, charset, text[:at])
	if err != nil {
		return "", err
	}
	right, err := convert(ctx, pool, charset, text[at+1:])
	return left + string(text[at:at+1]) + right, err
}

// breakNearMiddle returns the index of a byte that is a character by itself in
// any character set a client can use, or -1.
func breakNearMiddle(text []byte) int {
	const breaks = " '\"\n"
	middle := len(text) / 2
	if at := bytes.IndexAny(text[middle:], breaks); at >= 0 {
		return middle + at
	}
	return bytes.LastIndexAny(text[:middle], breaks)
}

// Charset names the character set of a collation.
func (c charsets) Charset(collation uint64) (string, error) {
	if name, ok := c.byCollation[collation]; ok {
		return name, nil
	}
	return "", fmt.Errorf("collation %d is unknown to the server", collation)
}

// unlikeASCII are the character sets in which bytes below 128 are not ASCII.
var unlikeASCII = []string{"ucs2", "utf16", "utf16le", "utf32", "swe7"}

// UTF8 converts text from the named character set.
func (c charsets) UTF8(charset string, text []byte) (string, error) {
	plain := !slices.Contains(unlikeASCII, charset) && !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
	if plain || charset == "binary" || strings.HasPrefix(charset, "utf8") {
		return string(text), nil
	}
	return c.convert(charset, text)
}
