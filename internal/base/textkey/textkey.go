// Package textkey hashes a text without what saving it again may change.
package textkey

import (
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
)

// Of ignores padding, the kind of line end, no-break spaces and whether
// accents are separate characters. Its results are stored, and so must never change.
func Of(text string) uint64 {
	if isShortWord(text) {
		return xxhash.Sum64String(text)
	}
	text = Trim(text)
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if strings.IndexByte(text, 0xc2) >= 0 {
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	if strings.IndexByte(text, 0xcc) >= 0 { // starts U+0300 to U+033F
		text = norm.NFC.String(text)
	}
	return xxhash.Sum64String(text)
}

// Trim is strings.TrimSpace, which is slow to find that text beyond ASCII needs no trimming.
func Trim(text string) string {
	if n := len(text); n >= 3 && !mayOpenSpace(text) && text[n-1] > ' ' && text[n-2] != 0xC2 && (text[n-3] < 0xE0 || !mayOpenSpace(text[n-3:])) {
		return text
	}
	return strings.TrimSpace(text)
}

// mayOpenSpace is false for nearly all three bytes that do not start with white space.
func mayOpenSpace(text string) bool {
	return text[0] <= ' ' || text[0] == 0xC2 || text[0]-0xE1 < 2 || text[:3] == "\u3000"
}

// isShortWord holds for most categories, and is quicker than the searches in Of.
func isShortWord(text string) bool {
	if len(text) > 16 {
		return false
	}
	for i := range len(text) {
		if text[i]-'!' > '~'-'!' {
			return false
		}
	}
	return true
}
