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

// set is a standard encoding, with the ways in which MySQL's tables differ from it.
type set struct {
	standard encoding.Encoding     // nil if the set is UTF-8 or a part of it
	wide     bool                  // ASCII is not itself, and every code point can be held
	national bool                  // letters have taken the place of some signs of ASCII
	length   func(text []byte) int // of a leading character that is not ASCII; nil means 1
	except   map[uint32]rune       // by the character's bytes, big-endian
	unsure   []span                // vendors' and users' areas, which are refused
}

type span struct{ first, last uint32 }

var sets = map[string]set{
	"ascii": {}, "utf8": {}, "utf8mb3": {}, "utf8mb4": {},

	"ucs2":    {standard: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), wide: true},
	"utf16":   {standard: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), wide: true},
	"utf16le": {standard: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), wide: true},
	"utf32":   {standard: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), wide: true},

	"cp1250":   {standard: charmap.Windows1250},
	"cp1251":   {standard: charmap.Windows1251},
	"cp1256":   {standard: charmap.Windows1256},
	"cp1257":   {standard: charmap.Windows1257},
	"cp850":    {standard: charmap.CodePage850},
	"cp852":    {standard: charmap.CodePage852},
	"cp866":    {standard: charmap.CodePage866, except: map[uint32]rune{0xfc: 0x207f, 0xfd: 0xb2}},
	"greek":    {standard: charmap.ISO8859_7, except: map[uint32]rune{0xa1: 0x2bd, 0xa2: 0x2bc}},
	"hebrew":   {standard: charmap.ISO8859_8, except: map[uint32]rune{0xaf: 0x203e}},
	"koi8r":    {standard: charmap.KOI8R},
	"koi8u":    {standard: charmap.KOI8U, except: map[uint32]rune{0x95: 0x2022, 0xae: 0x255d, 0xbe: 0x256c}},
	"latin1":   {standard: charmap.Windows1252, except: map[uint32]rune{0x81: 0x81, 0x8d: 0x8d, 0x8f: 0x8f, 0x90: 0x90, 0x9d: 0x9d}},
	"latin2":   {standard: charmap.ISO8859_2},
	"latin5":   {standard: charmap.ISO8859_9},
	"latin7":   {standard: charmap.ISO8859_13},
	"macroman": {standard: charmap.Macintosh},
	"tis620":   {standard: charmap.Windows874, unsure: []span{{0x80, 0xa0}}},

	"armscii8": listed(0xa1, "❁§։)(»«—.՝,-՟…՜՛՞ԱաԲբԳգԴդԵեԶզԷէԸըԹթԺժԻիԼլԽխԾծԿկՀհՁձՂղՃճՄմՅյՆնՇշՈոՉչՊպՋջՌռՍսՎվՏտՐրՑցՒւՓփՔքՕօՖֆ’'"),
	"dec8":     listed(0xa4, "?¥?§¤©ª«????°±²³?µ¶·?¹º»¼½?¿ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏ?ÑÒÓÔÕÖŒØÙÚÛÜŸ?ßàáâãäåæçèéêëìíîï?ñòóôõöœøùúûüÿ"),
	"geostd8":  listed(0x80, "€?‚?„…†‡?‰?‹?????‘’“”•–—???›????\u00a0¡¢£¤¥¦§¨©ª«¬\u00ad®¯°±²³´µ¶·¸¹º»¼½¾¿აბგდევზჱთიკლმნჲოპჟრსტჳუფქღყშჩცძწჭხჴჯჰჵ???????????????????????№"),
	"hp8":      listed(0xa1, "ÀÂÈÊËÎÏ´ˋˆ¨˜ÙÛ₤¯Ýý°ÇçÑñ¡¿¤£¥§ƒ¢âêôûáéóúàèòùäëöüÅîØÆåíøæÄìÖÜÉïßÔÁÃãÐðÍÌÓÒÕõŠšÚŸÿÞþ·µ¶¾—¼½ªº«■»±"),
	"keybcs2":  listed(0x80, "ČüéďäĎŤčěĚĹÍľĺÄÁÉžŽôöÓůÚýÖÜŠĽÝŘťáíóúňŇŮÔšřŕŔ¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0"),
	"macce":    listed(0x80, "ÄĀāÉĄÖÜáąČäčĆćéŹźĎíďĒēĖóėôöõúĚěü†°Ę£§•¶ß®©™ę¨≠ģĮįĪ≤≥īĶ∂∑łĻļĽľĹĺŅņŃ¬√ńŇ∆«»…\u00a0ňŐÕőŌ–—“”‘’÷◊ōŔŕŘ‹›řŖŗŠ‚„šŚśÁŤťÍŽžŪÓÔūŮÚůŰűŲųÝýķŻŁżĢˇ"),
	"swe7":     listed(0x40, "ÉABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÅÜ_éabcdefghijklmnopqrstuvwxyzäöåü"),

	"euckr":   {standard: korean.EUCKR, length: twoBytes},
	"gbk":     {standard: simplifiedchinese.GBK, length: twoBytes},
	"gb2312":  {standard: simplifiedchinese.GBK, length: twoBytes, except: map[uint32]rune{0xa1a4: 0x30fb, 0xa1aa: 0x2015}},
	"gb18030": {standard: simplifiedchinese.GB18030, length: gb18030Length, except: map[uint32]rune{0xa3a0: 0xe5e5, 0x8135f437: 0xe7c7}},
	"big5": {standard: traditionalchinese.Big5, length: twoBytes, unsure: []span{{0xc6a1, 0xc8fe}}, except: map[uint32]rune{
		0xa145: 0x2022, 0xa14e: 0xff64, 0xa15a: 0xfffd, 0xa1c2: 0x203e, 0xa1c3: 0xfffd, 0xa1c5: 0xfffd, 0xa1e3: 0x223c,
		0xa1f2: 0x2641, 0xa1f3: 0x2609, 0xa1fe: 0xfffd, 0xa240: 0xfffd, 0xa241: 0xff0f, 0xa242: 0xff3c, 0xa244: 0xa5,
		0xa246: 0xa2, 0xa247: 0xa3, 0xa2cc: 0xfffd, 0xa2ce: 0xfffd,
	}},
	"cp932": {standard: japanese.ShiftJIS, length: shiftJISLength},
	"sjis": {standard: japanese.ShiftJIS, length: shiftJISLength, except: map[uint32]rune{
		0x815f: 0x5c, 0x8160: 0x301c, 0x8161: 0x2016, 0x817c: 0x2212, 0x8191: 0xa2, 0x8192: 0xa3, 0x81ca: 0xac,
	}},
	"eucjpms": {standard: japanese.EUCJP, length: eucJPLength, unsure: []span{{0xf5a1, 0xfefe}}, except: map[uint32]rune{
		0x8fa2c3: 0xffe4,
	}},
	"ujis": {standard: japanese.EUCJP, length: eucJPLength, unsure: []span{{0xf5a1, 0xfefe}}, except: map[uint32]rune{
		0xa1c0: 0x5c, 0xa1c1: 0x301c, 0xa1c2: 0x2016, 0xa1dd: 0x2212, 0xa1f1: 0xa2, 0xa1f2: 0xa3, 0xa2cc: 0xac,
		0x8fa2b7: 0x7e,
	}},
}

// listed is a one-byte set that is Latin-1 below first, and has those characters from
// there on. A question mark, or the end of the list, stands for none.
func listed(first uint32, characters string) set {
	s := set{standard: charmap.ISO8859_1, national: first < utf8.RuneSelf, except: map[uint32]rune{}, unsure: []span{{first, 0xff}}}
	for i, r := range []rune(characters) {
		if r != '?' {
			s.except[first+uint32(i)] = r
		}
	}
	return s
}

// size says how much of a non-empty text to convert next.
func (s set) size(text []byte) int {
	switch {
	case s.wide:
		return len(text)
	case s.length == nil || text[0] < utf8.RuneSelf:
		return 1
	}
	return s.length(text)
}

func twoBytes([]byte) int { return 2 }

func gb18030Length(text []byte) int {
	if len(text) > 1 && text[1] <= '9' {
		return 4
	}
	return 2
}

func shiftJISLength(text []byte) int {
	if halfWidthKana := 0xa1 <= text[0] && text[0] <= 0xdf; halfWidthKana {
		return 1
	}
	return 2
}

func eucJPLength(text []byte) int {
	if text[0] == 0x8f {
		return 3
	}
	return 2
}
