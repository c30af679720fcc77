package route

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf16"
	"unicode/utf8"
)

// javaMod widens a hash code before taking its absolute value, as
// ShardingSphere's HASH_MOD does, so that -2³¹ counts as +2³¹.
func javaMod(hashCode int32, n uint64) uint64 {
	wide := int64(hashCode)
	return uint64(max(wide, -wide)) % n
}

// javaStringHash is String.hashCode, which runs over UTF-16 code units.
func javaStringHash(text []byte) int32 {
	var h int32
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = 31*h + high
		}
		h = 31*h + r
	}
	return h
}

func mix64(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	return h ^ h>>33
}

// redisSlot is the Redis Cluster slot of a key: 14 bits of the CRC-16/XMODEM of
// its {hash tag}, or of all of it if it has none.
func redisSlot(key []byte) uint16 {
	if _, rest, opened := bytes.Cut(key, []byte{'{'}); opened {
		if end := bytes.IndexByte(rest, '}'); end > 0 {
			key = rest[:end]
		}
	}
	var crc uint16
	for _, b := range key {
		// Eight steps of dividing by x¹⁶ + x¹² + x⁵ + 1 at once.
		q := crc>>8 ^ uint16(b)
		q ^= q >> 4
		crc = crc<<8 ^ q<<12 ^ q<<5 ^ q
	}
	return crc & 16383
}

// KafkaPartition is the partition that Kafka's Java producer gives a record with that key.
func KafkaPartition(key []byte, partitions int) int {
	return int(murmur2(key)&math.MaxInt32) % partitions
}

// murmur2 is the 32-bit MurmurHash2 with the seed of Kafka's Java producer.
func murmur2(key []byte) uint32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		word := binary.LittleEndian.Uint32(key) * multiplier
		h = h*multiplier ^ (word^word>>24)*multiplier
	}
	if len(key) > 0 {
		for i, b := range key {
			h ^= uint32(b) << (8 * i)
		}
		h *= multiplier
	}
	h = (h ^ h>>13) * multiplier
	return h ^ h>>15
}
