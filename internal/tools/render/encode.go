package render

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math/bits"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/base/escape"
)

// WriteJSON writes v as one line of JSON that is safe to show on a terminal.
func WriteJSON(w io.Writer, v any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := w.Write(escape.JSON(encoded.String()))
	return err
}

// appendCSVCell appends s as one cell. A cell that a spreadsheet would run as a
// formula gets a leading apostrophe, and control characters are spelled out.
func appendCSVCell(dst []byte, s string) []byte {
	// Spreadsheets in many locales split on semicolons, so those are quoted too.
	quoted := strings.ContainsAny(s, `",;`)
	if quoted {
		dst = append(dst, '"')
	}
	if isFormula(s) {
		dst = append(dst, '\'')
	}
	for {
		before, after, found := strings.Cut(s, `"`)
		dst = escape.AppendText(dst, before)
		if !found {
			break
		}
		dst, s = append(dst, '"', '"'), after
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}

func isFormula(s string) bool {
	s = strings.TrimSpace(s)
	if s == "" || strings.IndexByte("=+-@", s[0]) < 0 {
		return false
	}
	// A signed number, such as the label -1, is only a number.
	digits := strings.Replace(s[1:], ".", "", 1)
	return s[0] == '=' || s[0] == '@' || digits == "" || strings.TrimLeft(digits, "0123456789") != ""
}

// AppendProbability appends p, from 0 to 1, to nine decimals without trailing
// zeros. That is finer than the model's arithmetic and much cheaper than strconv.
// Smaller values keep three digits, so that they still rank.
func AppendProbability(dst []byte, p float64) []byte {
	const scale = 1e9
	if p >= 1-0.5/scale {
		return append(dst, '1')
	}
	if !(p >= 1e-6) {
		return strconv.AppendFloat(dst, p, 'g', 3, 64)
	}
	n := uint32(p*scale + 0.5)
	// The other eight digits are split in halves three times, all parts at once.
	digits := uint64(n%1e8/1e4) | uint64(n%1e4)<<32
	hundreds := digits * 10486 >> 20 & 0x0000007F0000007F
	digits = hundreds | (digits-100*hundreds)<<16
	tens := digits * 103 >> 10 & 0x000F000F000F000F
	digits = tens | (digits-10*tens)<<8
	dst = binary.LittleEndian.AppendUint64(append(dst, '0', '.', '0'+byte(n/1e8)), digits|0x3030303030303030)
	return dst[:len(dst)-bits.LeadingZeros64(digits)/8]
}
