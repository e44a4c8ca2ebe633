// Package codec moves a model's state to and from bytes.
//
// One Codec both writes and reads: a type lists its fields once, and the same
// list saves and loads them, so the two cannot drift apart. The bytes travel in
// checksummed frames, and nothing is parsed before its frame has been checked:
//
//	frame = length:u32 payload crc32c(length, payload):u32
//
// All numbers are little-endian. An empty frame ends a run of them. Each checksum
// continues from the last, so frames cannot be dropped or swapped.
package codec

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	frameSize  = 64 << 10
	headerSize = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Codec writes or reads one stream. After its first error it does nothing,
// and reads give zeros.
type Codec struct {
	w        io.Writer
	r        io.Reader
	buffer   []byte // writing: the open frame; reading: payload not yet consumed, from at
	at       int
	checksum uint32
	budget   int64
	err      error
}

// NewWriter returns a Codec that saves to w.
func NewWriter(w io.Writer) *Codec {
	return &Codec{w: w, buffer: make([]byte, headerSize, 4<<10)}
}

// NewReader returns a Codec that loads from r, and lets what it loads claim at
// most budget bytes of memory. It reads nothing past the end of the stream.
func NewReader(r io.Reader, budget int64) *Codec { return &Codec{r: r, budget: budget} }

// Reading reports whether the Codec loads rather than saves.
func (c *Codec) Reading() bool { return c.r != nil }

// OK reports whether all has gone well so far.
func (c *Codec) OK() bool { return c.err == nil }

// The errors of a load wrap one of these, or the reader's own.
var (
	ErrDamaged  = errors.New("damaged")
	ErrTooLarge = errors.New("over the memory budget")
	// ErrUnknown is for data that has passed its checksums, but that this program has no name for.
	ErrUnknown = errors.New("unknown")
)

// Fail ends the stream with err, unless it has failed already.
func (c *Codec) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Check fails a load unless a value that was read makes sense.
func (c *Codec) Check(ok bool, what string) {
	if !ok && c.Reading() {
		c.damaged(what)
	}
}

// damaged is apart so that Check is inlined.
//
//go:noinline
func (c *Codec) damaged(what string) {
	if c.err == nil {
		c.err = fmt.Errorf("%w (%s)", ErrDamaged, what)
	}
}

// Claim counts memory that a load is about to take, and reports whether it may.
func (c *Codec) Claim(bytes int) bool {
	if c.budget -= int64(bytes); c.budget < 0 && c.Reading() {
		c.Fail(ErrTooLarge)
	}
	return c.err == nil
}

// End ends a run of frames, and returns the stream's first error.
func (c *Codec) End() error {
	if c.Reading() {
		c.Check(c.at == len(c.buffer) && c.readFrame() == 0, "there is data after its end")
		return c.err
	}
	if len(c.buffer) > headerSize {
		c.writeFrame()
	}
	c.writeFrame()
	return c.err
}

func (c *Codec) writeFrame() {
	binary.LittleEndian.PutUint32(c.buffer, uint32(len(c.buffer)-headerSize))
	c.checksum = crc32.Update(c.checksum, castagnoli, c.buffer)
	c.buffer = binary.LittleEndian.AppendUint32(c.buffer, c.checksum)
	if c.err == nil {
		_, c.err = c.w.Write(c.buffer)
	}
	c.buffer = c.buffer[:headerSize]
}

// readFrame appends the next payload to what is left and returns its length.
func (c *Codec) readFrame() int {
	var header [headerSize]byte
	if !c.readFull(header[:]) {
		return 0
	}
	size := int(binary.LittleEndian.Uint32(header[:]))
	if size < 0 || size > frameSize {
		c.Check(false, "a frame has an impossible length")
		return 0
	}
	left := copy(c.buffer, c.buffer[c.at:])
	c.buffer, c.at = slices.Grow(c.buffer[:left], size+4), 0
	frame := c.buffer[left : left+size+4]
	if !c.readFull(frame) {
		return 0
	}
	c.checksum = crc32.Update(crc32.Update(c.checksum, castagnoli, header[:]), castagnoli, frame[:size])
	c.Check(c.checksum == binary.LittleEndian.Uint32(frame[size:]), "a checksum does not match")
	c.buffer = c.buffer[:left+size]
	return size
}

func (c *Codec) readFull(p []byte) bool {
	if c.err != nil {
		return false
	}
	_, err := io.ReadFull(c.r, p)
	c.Check(!errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF), "it is cut short")
	c.Fail(err)
	return c.err == nil
}

// next returns the stream's next n bytes, at most a frame, to fill or to read.
func (c *Codec) next(n int) []byte {
	if !c.Reading() {
		if len(c.buffer)+n > headerSize+frameSize {
			c.writeFrame()
		}
		c.buffer = slices.Grow(c.buffer, n)[:len(c.buffer)+n]
		return c.buffer[len(c.buffer)-n:]
	}
	for c.err == nil && len(c.buffer)-c.at < n {
		c.Check(c.readFrame() > 0, "it ends too early")
	}
	if c.err != nil {
		return make([]byte, n)
	}
	c.at += n
	return c.buffer[c.at-n : c.at]
}

// Take loads n bytes, at most a frame, which hold until the next call. It is for
// small records that come by the million.
func (c *Codec) Take(n int) []byte {
	if end := c.at + n; end <= len(c.buffer) && c.err == nil {
		c.at = end
		return c.buffer[end-n : end]
	}
	return c.next(n)
}

// Uint32 saves or loads words.
func (c *Codec) Uint32(values ...*uint32) {
	p := c.next(4 * len(values))
	for i, v := range values {
		if c.Reading() {
			*v = binary.LittleEndian.Uint32(p[4*i:])
		} else {
			binary.LittleEndian.PutUint32(p[4*i:], *v)
		}
	}
}

// Uint64 saves or loads counters.
func (c *Codec) Uint64(values ...*uint64) {
	for _, v := range values {
		if p := c.next(8); c.Reading() {
			*v = binary.LittleEndian.Uint64(p)
		} else {
			binary.LittleEndian.PutUint64(p, *v)
		}
	}
}

// Float64 saves or loads numbers, which must be finite.
func (c *Codec) Float64(values ...*float64) {
	for _, v := range values {
		bits := math.Float64bits(*v)
		c.Uint64(&bits)
		if c.Reading() {
			*v = math.Float64frombits(bits)
			c.Check(*v-*v == 0, "a number is not finite")
		}
	}
}

// Bool saves or loads a flag.
func (c *Codec) Bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	if n = c.Count(n, 1); c.Reading() {
		*v = n == 1
	}
}

// Count saves n, or loads a count of at most limit, and returns it.
func (c *Codec) Count(n, limit int) int {
	word := uint32(n)
	c.Uint32(&word)
	c.Check(int64(word) <= int64(limit), "a count is out of range")
	if c.Reading() && c.err != nil {
		return 0
	}
	return int(word)
}

// Words saves or loads a run of words whose length both sides know.
func (c *Codec) Words(words []uint32) {
	for len(words) > 0 {
		run := words[:min(len(words), frameSize/16)]
		// Frames are filled, so that the bytes do not depend on how words are grouped into calls.
		if room := (headerSize + frameSize - len(c.buffer)) / 4; !c.Reading() && room > 0 {
			run = run[:min(len(run), room)]
		}
		words = words[len(run):]
		p, memory := c.next(4*len(run)), unsafe.Slice((*byte)(unsafe.Pointer(&run[0])), 4*len(run))
		if c.Reading() {
			copy(memory, p)
			p = memory
		} else {
			copy(p, memory)
		}
		for at := 0; cpu.IsBigEndian && at < len(p); at += 4 {
			slices.Reverse(p[at : at+4])
		}
	}
}

// Floats is Words for numbers, which the caller must check.
func (c *Codec) Floats(values []float32) {
	c.Words(unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(values))), len(values)))
}

// JSON saves or loads a value as a string of at most limit bytes. A load refuses
// a field that the value lacks.
func (c *Codec) JSON(value any, limit int) {
	var text string
	if !c.Reading() {
		encoded, err := json.Marshal(value)
		text = string(encoded)
		c.Fail(err)
	}
	c.String(&text, limit)
	// Decoded into maps, short strings take many times their size.
	if c.Reading() && c.Claim(16*len(text)) {
		c.Check(json.Valid([]byte(text)), "its settings cannot be read")
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(value); err != nil {
			c.Fail(fmt.Errorf("%w setting (%w)", ErrUnknown, err))
		}
	}
}

// String saves or loads a string of at most limit bytes. A load takes memory
// only for the bytes that have really arrived.
func (c *Codec) String(s *string, limit int) {
	size := c.Count(len(*s), limit)
	var loaded []byte
	for at := 0; at < size && c.err == nil; at += frameSize {
		p := c.next(min(size-at, frameSize))
		if !c.Reading() {
			copy(p, (*s)[at:])
		} else if c.Claim(len(p)) {
			loaded = append(loaded, p...)
		}
	}
	if c.Reading() {
		*s = string(loaded)
	}
}

// Slice saves or loads at most limit items with each. A load grows the slice
// in step with the items, so a false count claims no memory.
func Slice[T any](c *Codec, items *[]T, limit int, each func(*T)) {
	count := c.Count(len(*items), limit)
	if c.Reading() {
		*items = nil
	}
	for i := 0; i < count && c.err == nil; i++ {
		if c.Reading() {
			if i == cap(*items) {
				*items = slices.Grow(*items, min(count-i, 3*i+1))
			}
			*items = (*items)[:i+1]
		}
		each(&(*items)[i])
	}
}
