package fold

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/hashing/internal/memo"
)

// maxCluster bounds a cluster's characters, so that a flood of marks takes linear time.
const maxCluster = 16

// An entry is what the rules make of one character: up to six bytes, their count
// in the seventh, and flags. Zero means not yet worked out.
type entry uint64

const (
	entryInline entry = 1 << 63 // the bytes are all there is, unless the next character joins
	entryJoins  entry = 1 << 62
	entryLong   entry = 1 << 61

	inlineBytes = 6
	pageSize    = 256
)

func (e entry) size() int { return int(e >> (8 * inlineBytes) & 7) }

// A Table applies Rules quickly: it works each character out once, on first sight.
// It is safe for concurrent use.
type Table struct {
	rules    Rules
	clusters *memo.Func
	// basic has the characters of up to three bytes, and pages the others.
	basic [1 << 16]atomic.Uint64
	pages [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[[pageSize]atomic.Uint64]
}

var tables sync.Map // Rules to *Table

// For returns the process's table for the rules.
func For(rules Rules) *Table {
	t, ok := tables.Load(rules)
	if !ok {
		t, _ = tables.LoadOrStore(rules, &Table{rules: rules, clusters: memo.New(rules.cluster)})
	}
	return t.(*Table)
}

// place returns where a character's entry is kept.
func (t *Table) place(r rune) *atomic.Uint64 {
	if int(r) < len(t.basic) {
		return &t.basic[r]
	}
	page := &t.pages[r/pageSize]
	if page.Load() == nil {
		page.CompareAndSwap(nil, new([pageSize]atomic.Uint64))
	}
	return &page.Load()[r%pageSize]
}

func (t *Table) lookup(r rune) entry {
	place := t.place(r)
	if e := place.Load(); e != 0 {
		return entry(e)
	}
	e := entryLong
	if t.rules.joins(r) {
		e = entryJoins
	} else if out := t.rules.cluster(string(r)); len(out) <= inlineBytes {
		var packed [8]byte
		packed[inlineBytes] = byte(copy(packed[:], out))
		e = entryInline | entry(binary.LittleEndian.Uint64(packed[:]))
	}
	place.Store(uint64(e))
	return e
}

// clusterEnd returns where the cluster that starts at text[start] ends.
func (t *Table) clusterEnd(text string, start int) int {
	_, size := utf8.DecodeRuneInString(text[start:])
	end := start + size
	for n := 1; n < maxCluster && end < len(text) && text[end] >= utf8.RuneSelf; n++ {
		r, size := utf8.DecodeRuneInString(text[end:])
		if t.lookup(r) != entryJoins {
			break
		}
		end += size
	}
	return end
}

// Append appends the rewritten text to dst.
func (t *Table) Append(dst []byte, text string) []byte {
	for i := 0; i < len(text); {
		dst = slices.Grow(dst, len(text)-i+16)
		plain := plainPrefix(text[i:])
		dst, i = append(dst, text[i:i+plain]...), i+plain
		// In a long text, this stops now and then to look for another stretch of ASCII.
		read, written := t.appendInline(dst[len(dst):min(cap(dst), len(dst)+2048)], text[i:])
		dst, i = dst[:len(dst)+written], i+read
		if i < len(text) {
			end := t.clusterEnd(text, i)
			dst, i = append(dst, t.clusters.Get(text[i:end])...), end
		}
	}
	return dst
}

// appendInline rewrites text into out for as long as table entries suffice and out
// has room. It stops at the start of a cluster.
func (t *Table) appendInline(out []byte, text string) (read, written int) {
	var i, n int
	for i < len(text) && n+8 <= len(out) {
		if text[i] < utf8.RuneSelf {
			run := copyASCII(out[n:], text[i:])
			i, n = i+run, n+run
			read, written = i-1, n-1
			continue
		}
		if text[i] >= 0xE0 {
			if count, bytes, last := t.appendWide(out[n:], text[i:]); count > 0 {
				i, n = i+3*count, n+bytes
				read, written = i-3, n-last
				continue
			}
		}
		var e entry
		size := 2
		if lead := text[i]; lead-0xC2 < 0xE0-0xC2 && i+1 < len(text) && text[i+1]&0xC0 == 0x80 {
			e = entry(t.basic[uint(lead&0x1F)<<6|uint(text[i+1]&0x3F)].Load())
		}
		if e&entryInline == 0 {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			if e = t.lookup(r); e&entryInline == 0 {
				return read, written
			}
		}
		read, written = i, n
		binary.LittleEndian.PutUint64(out[n:], uint64(e))
		i, n = i+size, n+e.size()
	}
	if i < len(text) {
		return read, written
	}
	return i, n
}

// copyASCII copies some of the ASCII that starts text, and returns how much. out has room for eight bytes.
func copyASCII(out []byte, text string) (n int) {
	if len(text) < 8 {
		out[0] = text[0]
		return 1
	}
	for last := min(len(out), len(text)) - 8; n <= last; n += 8 {
		word := load64(text[n : n+8])
		binary.LittleEndian.PutUint64(out[n:n+8:n+8], word)
		if high := word & 0x8080808080808080; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	return n
}

// appendWide rewrites a run of known three-byte characters, which is what most Asian
// text is. It returns their number, the bytes written, and those of the last one.
func (t *Table) appendWide(out []byte, text string) (count, written, last int) {
	// So many fit whatever they turn into. To check each would take as long as all the rest.
	most := min(len(text)/3, (len(out)-2)/inlineBytes)
	from, to, basic := unsafe.Pointer(unsafe.StringData(text)), unsafe.Pointer(&out[0]), &t.basic
	_ = basic[0].Load()
	for ; count < most; count++ {
		c := (*[3]byte)(unsafe.Add(from, 3*count))
		lead, second, third := uint32(c[0])^0xE0, uint32(c[1])^0x80, uint32(c[2])^0x80
		r := (lead<<6|second)<<6 | third
		// Surrogates are never decoded, and so never known.
		e := entry(basic[uint16(r)].Load())
		if lead<<2|second|third >= 0x40 || r < 0x800 || e&entryInline == 0 {
			break
		}
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, written))[:], uint64(e))
		last = e.size()
		written += last
	}
	return count, written, last
}

// plainPrefix returns the length of some ASCII at the start of text that nothing joins.
// It is all of that but the last 32 bytes or fewer.
func plainPrefix(text string) (n int) {
	for ; len(text) > 32; text, n = text[32:], n+32 {
		if (load64(text)|load64(text[8:])|load64(text[16:])|load64(text[24:])|uint64(text[32]))&0x8080808080808080 != 0 {
			break
		}
	}
	return n
}

func load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
