package charset

import (
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var utf8Names = []string{"utf8mb4", "utf8mb3", "utf8", "ascii"}

var wide = map[string]encoding.Encoding{
	"ucs2":    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16":   unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf32":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

var multiByte = map[string]encoding.Encoding{
	"big5":    traditionalchinese.Big5,
	"cp932":   japanese.ShiftJIS,
	"eucjpms": japanese.EUCJP,
	"euckr":   korean.EUCKR,
	"gb18030": simplifiedchinese.GB18030,
	"gb2312":  simplifiedchinese.GBK,
	"gbk":     simplifiedchinese.GBK,
	"sjis":    japanese.ShiftJIS,
	"ujis":    japanese.EUCJP,
}

// codePage is a standard code page with the bytes that MySQL reads otherwise.
type codePage struct {
	standard *charmap.Charmap
	except   map[byte]rune
}

var singleByte = map[string]codePage{
	"cp1250":   {standard: charmap.Windows1250},
	"cp1251":   {standard: charmap.Windows1251},
	"cp1256":   {standard: charmap.Windows1256},
	"cp1257":   {standard: charmap.Windows1257},
	"cp850":    {standard: charmap.CodePage850},
	"cp852":    {standard: charmap.CodePage852},
	"cp866":    {standard: charmap.CodePage866},
	"greek":    {standard: charmap.ISO8859_7},
	"hebrew":   {standard: charmap.ISO8859_8},
	"koi8r":    {standard: charmap.KOI8R},
	"koi8u":    {standard: charmap.KOI8U},
	"latin1":   {standard: charmap.Windows1252},
	"latin2":   {standard: charmap.ISO8859_2},
	"latin5":   {standard: charmap.ISO8859_9},
	"latin7":   {standard: charmap.ISO8859_13},
	"macroman": {standard: charmap.Macintosh},
	"tis620":   {standard: charmap.Windows874},
}

func (p codePage) table() *[256]rune {
	var table [256]rune
	for b := range table {
		table[b] = p.standard.DecodeByte(byte(b))
		if table[b] == utf8.RuneError && b < 0xa0 {
			table[b] = rune(b) // MySQL reads these as the C1 controls.
		}
	}
	for b, r := range p.except {
		table[b] = r
	}
	return &table
}
