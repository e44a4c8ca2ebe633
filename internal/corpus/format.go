package corpus

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/sluice/sluice/document"
)

// Writing a vector out costs more than hashing it did, and strconv would treble that.

// fourDigits holds each number below 10,000 as four ASCII digits, the first in the low byte.
var fourDigits = sync.OnceValue(func() *[10000]uint32 {
	var table [10000]uint32
	for i := range uint32(len(table)) {
		table[i] = 0x30303030 | i/1000 | i/100%10<<8 | i/10%10<<16 | i%10<<24
	}
	return &table
})

const (
	zeros = 0x3030303030303030
	// numberRoom is the most that a number takes.
	numberRoom = 16
)

// room is where a number is written.
type room = [numberRoom]byte

func eightDigits(n uint32, table *[10000]uint32) uint64 {
	return uint64(table[n/10000%10000]) | uint64(table[n%10000])<<32
}

// putInteger writes digits without their leading zeros, and returns the length.
func putInteger(out *room, digits uint64) int {
	leading := bits.TrailingZeros64(digits^zeros|1<<56) & 56
	binary.LittleEndian.PutUint64(out[:], digits>>leading)
	return 8 - leading/8
}

// putValue writes x to at least six significant digits, and returns its length.
func putValue(out *room, x float32, table *[10000]uint32) int {
	n := int(math.Float32bits(x) >> 31)
	size := math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	switch {
	case size >= 0.001 && size < 1:
		digits := eightDigits(uint32(float64(size)*1e8+0.5), table)
		binary.LittleEndian.PutUint32(out[:], ('-'|'0'<<8|'.'<<16)>>(8*(n^1)))
		binary.LittleEndian.PutUint64(out[n+2:], digits)
		return n + 10 - bits.LeadingZeros64(digits^zeros|1)/8
	case size < 10 && size == float32(byte(size)):
		out[0] = '-'
		out[n] = '0' + byte(size)
		return n + 1
	}
	return len(strconv.AppendFloat(out[:0], float64(x), 'g', -1, 32))
}

// appendPairs appends " INDEX:VALUE" for each feature. Indexes start at 1, as the
// format demands, and the dense features follow the table's last bucket.
func appendPairs(dst []byte, sparse []document.Feature, dense []float32, buckets int) []byte {
	for i, value := range dense {
		if value != 0 {
			sparse = append(sparse, document.Feature{Bucket: uint32(buckets + i), Value: value})
		}
	}
	table, n := fourDigits(), len(dst)
	dst = slices.Grow(dst, 2*numberRoom*len(sparse))
	dst = dst[:cap(dst)]
	for _, f := range sparse {
		pair := (*[2 * numberRoom]byte)(dst[n:])
		pair[0] = ' '
		colon := 1 + putInteger((*room)(pair[1:]), eightDigits(f.Bucket+1, table))
		pair[colon] = ':'
		n += colon + 1 + putValue((*room)(pair[colon+1:]), f.Value, table)
	}
	return dst[:n]
}

// AppendJSON appends the members "buckets", "values" and, if there are any, "dense".
func AppendJSON(dst []byte, sparse []document.Feature, dense []float32) []byte {
	table := fourDigits()
	list := func(name string, count int, put func(out *room, i int) int) {
		dst = append(dst, name...)
		n := len(dst)
		out := slices.Grow(dst, (numberRoom+1)*count+1)
		out = out[:cap(out)]
		for i := range count {
			n += put((*room)(out[n:]), i)
			out[n] = ','
			n++
		}
		dst = append(out[:n-min(count, 1)], ']')
	}
	list(`"buckets":[`, len(sparse), func(out *room, i int) int { return putInteger(out, eightDigits(sparse[i].Bucket, table)) })
	list(`,"values":[`, len(sparse), func(out *room, i int) int { return putValue(out, sparse[i].Value, table) })
	if len(dense) > 0 {
		list(`,"dense":[`, len(dense), func(out *room, i int) int { return putValue(out, dense[i], table) })
	}
	return dst
}
