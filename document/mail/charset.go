package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// codePages are names that Windows programs write in mail, and browsers know by others.
var codePages = map[string]string{"cp874": "windows-874", "cp932": "windows-31j", "cp936": "gbk", "cp949": "windows-949", "cp950": "big5"}

// toUTF8 decodes text as a browser would, so that iso-8859-1 means Windows-1252. Text in
// an unknown charset stays as it is. So does "us-ascii", which is claimed for any bytes.
func toUTF8(text []byte, charset string) []byte {
	charset = strings.ToLower(strings.TrimSpace(charset))
	switch charset {
	case "", "utf-8", "us-ascii":
		return text
	case "iso-8859-1", "windows-1252":
		if ascii.Valid(text) {
			return text
		}
	case "utf-7", "unicode-1-1-utf-7":
		return fromUTF7(text)
	}
	e, _ := htmlindex.Get(cmp.Or(codePages[charset], charset))
	if e == nil || e == encoding.Replacement || strings.HasPrefix(charset, "utf-16") { // mail's UTF-16 is big-endian unless marked
		e, _ = ianaindex.MIME.Encoding(charset)
	}
	return decode(text, e)
}

func decode(text []byte, e encoding.Encoding) []byte {
	if e != nil {
		if decoded, err := e.NewDecoder().Bytes(text); err == nil {
			return decoded
		}
	}
	return text
}

// pageToUTF8 decodes HTML by its own declaration, if its part's header has not made it text.
func pageToUTF8(page []byte) []byte {
	if utf8.Valid(page) && !bytes.Contains(page, []byte("\x1b$")) { // ISO-2022-JP passes for ASCII
		return page
	}
	e, _, _ := htmlcharset.DetermineEncoding(page, "")
	return decode(page, e)
}

// fromUTF7 reads RFC 2152, which browsers have dropped: "+" starts UTF-16 in base64, and "-" may end it.
func fromUTF7(text []byte) (out []byte) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for {
		plain, shifted, found := bytes.Cut(text, []byte("+"))
		if out = append(out, plain...); !found {
			return out
		}
		rest := bytes.TrimLeft(shifted, alphabet)
		units, _ := base64.RawStdEncoding.AppendDecode(nil, shifted[:len(shifted)-len(rest)])
		if len(units) == 0 {
			out = append(out, '+')
		}
		out = append(out, decode(units[:len(units)&^1], unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))...)
		text = bytes.TrimPrefix(rest, []byte("-"))
	}
}

var wordDecoder = mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
	text, err := io.ReadAll(r)
	return bytes.NewReader(toUTF8(text, charset)), err
}}

// decodeWords undoes =?charset?B?...?=, or leaves it if it cannot.
func decodeWords(value string) string {
	decoded, err := wordDecoder.DecodeHeader(value)
	if err != nil || decoded == value {
		return value
	}
	// The decoder reads iso-8859-1 by itself, and gives control characters for what Windows has there.
	return strings.Map(func(c rune) rune {
		if c >= 0x80 && c < 0xa0 {
			return charmap.Windows1252.DecodeByte(byte(c))
		}
		return c
	}, decoded)
}
