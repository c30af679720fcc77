package route

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// javaMod widens a hash code before taking its absolute value, as
// ShardingSphere's HASH_MOD does, so that -2³¹ counts as +2³¹.
func javaMod(hashCode int32, n uint64) uint64 {
	wide := int64(hashCode)
	return uint64(max(wide, -wide)) % n
}

func javaLongHash(v uint64) int32 { return int32(v ^ v>>32) }

// javaBigIntegerHash is BigInteger.hashCode of an integer in decimal.
func javaBigIntegerHash(key []byte) (int32, error) {
	digits, negative := cutSign(key)
	if len(digits) == 0 {
		return 0, errNotInteger
	}
	var words [7]uint32 // the magnitude, least significant first; room for 65 digits
	for _, c := range digits {
		carry := uint64(c - '0')
		if carry > 9 {
			return 0, errNotInteger
		}
		for i, word := range words {
			carry += uint64(word) * 10
			words[i], carry = uint32(carry), carry>>32
		}
		if carry != 0 {
			return 0, errOverBig
		}
	}
	var h int32
	for i := len(words) - 1; i >= 0; i-- {
		h = 31*h + int32(words[i])
	}
	if negative {
		return -h, nil
	}
	return h, nil
}

// javaStringHash is String.hashCode, which runs over UTF-16 code units.
func javaStringHash(text []byte) int32 {
	var h int32
	eachUnit(text, func(unit uint16) { h = 31*h + int32(unit) })
	return h
}

// eachUnit passes on the UTF-16 code units of UTF-8 text.
func eachUnit(text []byte, use func(uint16)) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			use(uint16(high))
		}
		use(uint16(r))
	}
}

// jump is Lamping and Veach's jump consistent hash, for at least one bucket.
func jump(key uint64, buckets int64) int64 {
	var bucket int64
	for next := 0.0; next < float64(buckets); {
		bucket, key = int64(next), key*2862933555777941757+1
		next = float64(bucket+1) * (1 << 31 / float64(key>>33+1))
	}
	return bucket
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

// murmur3 is the state of a 32-bit MurmurHash3 of text in UTF-16LE. The libraries
// hash bytes, which would take a converted copy of each key.
type murmur3 struct {
	h, units uint32
	odd      uint32 // the last unit, while it fills only half a block
}

func (m murmur3) with(text []byte) murmur3 {
	eachUnit(text, func(unit uint16) {
		if m.units++; m.units%2 == 1 {
			m.odd = uint32(unit)
			return
		}
		m.h, m.odd = bits.RotateLeft32(m.h^scramble(m.odd|uint32(unit)<<16), 13)*5+0xe6546b64, 0
	})
	return m
}

func (m murmur3) sum() int32 {
	h := m.h ^ scramble(m.odd) ^ (2 * m.units)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

func scramble(block uint32) uint32 { return bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593 }
