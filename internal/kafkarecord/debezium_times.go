package kafkarecord

import (
	"bytes"
	"strconv"
	"time"

	"syncer/change"
	"syncer/internal/jsonvalue"
)

const (
	microsPerDay = 24 * 3600 * 1e6
	dateSize     = len("2006-01-02")
)

// sinceEpochWriter counts a DATE or DATETIME in units of that many microseconds. A zero
// date, or one that no calendar has, is null if the column allows that and else the epoch.
func sinceEpochWriter(c column, unit int64) jsonvalue.Writer {
	zero := "null"
	if c.notNull {
		zero = "0"
	}
	// Rows of one table mostly share their day.
	var lastDate [dateSize]byte
	var days int64
	var exists bool
	return func(dst []byte, v change.Value) []byte {
		if date := [dateSize]byte(v); date != lastDate {
			year, month, day := int(digits(v[:4])), time.Month(digits(v[5:7])), int(digits(v[8:dateSize]))
			midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
			lastDate, days, exists = date, midnight.Unix()/(24*3600), month != 0 && midnight.Day() == day
		}
		if !exists {
			return append(dst, zero...)
		}
		n := days * (microsPerDay / unit)
		if len(v) > dateSize {
			n += clockMicros(v[dateSize+1:]) / unit
		}
		return strconv.AppendInt(dst, n, 10)
	}
}

// clockMicros reads hours:minutes:seconds, with any fraction.
func clockMicros(clock []byte) int64 {
	colon := bytes.IndexByte(clock, ':')
	hours, rest := clock[:colon], clock[colon+1:]
	micros := digits(hours)*3600 + digits(rest[:2])*60 + digits(rest[3:5])
	for i := len("04:05."); i < len("04:05.000000"); i++ {
		if micros *= 10; i < len(rest) {
			micros += uint64(rest[i] - '0')
		}
	}
	return int64(micros)
}

func appendMicroTime(dst []byte, v change.Value) []byte {
	if v[0] == '-' {
		return strconv.AppendInt(dst, -clockMicros(v[1:]), 10)
	}
	return strconv.AppendInt(dst, clockMicros(v), 10)
}

func zonedWriter(c column) jsonvalue.Writer {
	zero := "null"
	if c.notNull {
		zero = `"1970-01-01T00:00:00Z"`
	}
	moment := jsonvalue.Moment("Z")
	return func(dst []byte, v change.Value) []byte {
		if v[0] == '0' {
			return append(dst, zero...)
		}
		return moment(dst, v)
	}
}
