// Package render formats results for terminals and for programs. Text that came
// from a user stays text: it cannot steer a terminal or run in a spreadsheet.
package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unsafeRune reports whether a terminal could act on r instead of showing it.
func unsafeRune(r rune) bool {
	if r < 0x2000 {
		return r < ' ' || (r >= 0x7f && r <= 0x9f) || r == 0x61c
	}
	return unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

// AppendSafe appends s with control characters, bidirectional overrides and
// bytes that are not UTF-8 spelled out as escapes.
func AppendSafe(dst []byte, s string) []byte {
	start := 0
	for i := 0; i < len(s); {
		if s[i]-' ' < 0x7f-' ' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if unsafeRune(r) || (r == utf8.RuneError && size == 1) {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			dst = append(append(dst, s[start:i]...), quoted[1:len(quoted)-1]...)
			start = i + size
		}
		i += size
	}
	return append(dst, s[start:]...)
}

// Safe returns s as one line that a terminal will only display.
func Safe(s string) string { return string(AppendSafe(nil, s)) }

// SafeLines is Safe for a message that may have several lines.
func SafeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Safe(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}
