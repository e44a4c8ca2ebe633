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
	// numberRoom is the most that putIndex or putValue writes.
	numberRoom = 16
)

// putIndex writes n, which is below 10^8, and returns its length.
func putIndex(out []byte, n uint32, table *[10000]uint32) int {
	digits := uint64(table[n/10000]) | uint64(table[n%10000])<<32
	leading := bits.TrailingZeros64(digits^zeros|1<<56) &^ 7
	binary.LittleEndian.PutUint64(out, digits>>(leading&63))
	return 8 - leading/8
}

// putValue writes x to at least six significant digits, and returns its length.
func putValue(out []byte, x float32, table *[10000]uint32) int {
	n := int(math.Float32bits(x) >> 31)
	out[0] = '-'
	size := math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	switch {
	case size >= 0.001 && size < 1:
		decimals := uint32(float64(size)*1e8 + 0.5)
		digits := uint64(table[decimals/10000]) | uint64(table[decimals%10000])<<32
		binary.LittleEndian.PutUint16(out[n:], '0'|'.'<<8)
		binary.LittleEndian.PutUint64(out[n+2:], digits)
		return n + 10 - bits.LeadingZeros64(digits^zeros|1)/8
	case size < 1e7 && size == float32(uint32(size)):
		return n + putIndex(out[n:], uint32(size), table)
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
		dst[n] = ' '
		n += 1 + putIndex(dst[n+1:], f.Bucket+1, table)
		dst[n] = ':'
		n += 1 + putValue(dst[n+1:], f.Value, table)
	}
	return dst[:n]
}

// AppendJSON appends the members "buckets", "values" and, if there are any, "dense".
func AppendJSON(dst []byte, sparse []document.Feature, dense []float32) []byte {
	table := fourDigits()
	list := func(name string, count int, put func(out []byte, i int) int) {
		dst = append(dst, name...)
		n := len(dst)
		out := slices.Grow(dst, (numberRoom+1)*count+1)
		out = out[:cap(out)]
		for i := range count {
			n += put(out[n:], i)
			out[n] = ','
			n++
		}
		dst = append(out[:n-min(count, 1)], ']')
	}
	list(`"buckets":[`, len(sparse), func(out []byte, i int) int { return putIndex(out, sparse[i].Bucket, table) })
	list(`,"values":[`, len(sparse), func(out []byte, i int) int { return putValue(out, sparse[i].Value, table) })
	if len(dense) > 0 {
		list(`,"dense":[`, len(dense), func(out []byte, i int) int { return putValue(out, dense[i], table) })
	}
	return dst
}
