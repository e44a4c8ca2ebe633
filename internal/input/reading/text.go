package reading

import (
	"strings"
	"unicode"
	"unsafe"
)

// View returns b as a string without copying. b must not change while the string is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BytesOf returns s's own bytes, to be read only.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// OffsetIn returns where part starts in the string that it was cut from.
func OffsetIn(whole, part string) int {
	return int(uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(whole))))
}

// CountLines counts line feeds.
func CountLines(s string) int { return strings.Count(s, "\n") }

// LineEnd returns the index of the first line feed from at on, or len(s).
func LineEnd(s string, at int) int {
	if i := strings.IndexByte(s[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(s)
}

// WithoutCR trims a line's end. Python on Windows is apt to write two carriage returns.
func WithoutCR(line string) string {
	for line != "" && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line
}

// IsPadding holds for white space, and for characters that cannot be seen.
func IsPadding(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b' || c == 0 }

// IsDigits reports whether s is one or more ASCII digits.
func IsDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}
