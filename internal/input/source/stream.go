package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/input/reading"
)

// PipeBytes is the most that one read from a pipe gives.
const PipeBytes = 64 << 10

// A Stream is bytes that can be looked at before they are read.
type Stream struct {
	r    io.Reader
	live bool
	// file is set while the stream's bytes are those of a regular file.
	file *os.File
	// ahead is what has been read from r but not yet from the stream.
	ahead   []byte
	spare   []byte
	arrival chan arrival // a read from r that is still under way
	err     error
	closers []func()
}

// NewStream returns a stream of bytes that are at hand.
func NewStream(r io.Reader) *Stream { return &Stream{r: r} }

// Open returns the file's bytes, unpacked. It adds those that it reads to progress.
func (s File) Open(stdin io.Reader, progress *atomic.Int64) (*Stream, error) {
	stream, r := &Stream{live: s.Live}, stdin
	if s.Path != Stdin {
		file, err := s.archive.open(s.Path)
		if err != nil {
			return nil, err
		}
		r, stream.closers = file, []func(){func() { _ = file.Close() }}
	}
	if s.archive != nil {
		r = compressed{r, "zip"}
	}
	if stream.r = (counted{r, progress}); !s.Live {
		stream.file, _ = r.(*os.File)
	}
	if s.Frozen {
		stream.r = io.LimitReader(stream.r, s.Size)
	}
	var err error
	if s.Document {
		// Reading the first bytes here spares a small file the stream's own buffers.
		stream.ahead = make([]byte, min(s.Size, 4<<10))
		_, err = io.ReadFull(stream.r, stream.ahead)
	}
	if err := cmp.Or(err, stream.decompress()); err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

// Close frees all that the stream holds.
func (s *Stream) Close() {
	for _, release := range s.closers {
		release()
	}
}

// Ahead returns the bytes that have been looked at. They change with the next read.
func (s *Stream) Ahead() string { return reading.View(s.ahead) }

// Skip passes over n of the bytes that are ahead.
func (s *Stream) Skip(n int) { s.ahead = s.ahead[n:] }

// Err returns what follows the bytes that are ahead: io.EOF, an error, or nil for more.
func (s *Stream) Err() error { return s.err }

// IsVerbatim reports whether the bytes are those of a regular file, with nothing to unpack or decode.
func (s *Stream) IsVerbatim() bool { return s.file != nil }

// Offset returns where in its file a verbatim stream goes on.
func (s *Stream) Offset() (int64, error) {
	if s.file == nil {
		return 0, nil
	}
	read, err := s.file.Seek(0, io.SeekCurrent)
	return read - int64(len(s.ahead)), err
}

// Await waits for one more read, however long that takes.
func (s *Stream) Await() { s.more(nil) }

// AsFile is for a format that needs to seek. What is not a regular file is copied
// to a temporary one, which lasts until Close.
func (s *Stream) AsFile() (*os.File, error) {
	if s.file != nil {
		return s.file, nil
	}
	file, err := NewTemporary()
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = file.Close() })
	_, err = io.Copy(file, s)
	return file.File, err
}

// filter makes the stream give what a reader makes of its bytes.
func (s *Stream) filter(wrap func(io.Reader) io.Reader) {
	inner := *s
	*s = Stream{live: inner.live, closers: inner.closers}
	s.r = wrap(&inner)
}

type arrival struct {
	data []byte
	err  error
}

// Read returns what is ahead, or else the result of one read.
func (s *Stream) Read(p []byte) (int, error) {
	if len(s.ahead) == 0 && s.arrival != nil {
		s.more(nil)
	}
	if len(s.ahead) > 0 {
		n := copy(p, s.ahead)
		s.ahead = s.ahead[n:]
		return n, nil
	}
	if s.err != nil {
		return 0, s.err
	}
	var n int
	n, s.err = s.r.Read(p)
	return n, s.err
}

// more adds one read to s.ahead. It reports false at the end or the deadline.
func (s *Stream) more(deadline <-chan time.Time) bool {
	if s.err != nil {
		return false
	}
	if s.arrival == nil {
		s.arrival = make(chan arrival, 1)
		go func(r io.Reader, done chan<- arrival) {
			buf := make([]byte, PipeBytes)
			n, err := r.Read(buf)
			done <- arrival{buf[:n], err}
		}(s.r, s.arrival)
	}
	select {
	case a := <-s.arrival:
		s.ahead, s.err, s.arrival = append(s.ahead, a.data...), a.err, nil
		return true
	case <-deadline:
		return false
	}
}

// StartsWith waits for no more bytes than it takes to tell.
func (s *Stream) StartsWith(magic string) bool {
	for len(s.ahead) < len(magic) && reading.View(s.ahead) == magic[:len(s.ahead)] && s.more(nil) {
		continue
	}
	return bytes.HasPrefix(s.ahead, []byte(magic))
}

// Gather reads ahead up to size bytes; from a pipe, for no longer than patience.
func (s *Stream) Gather(size int, patience time.Duration) {
	var deadline <-chan time.Time
	if s.live {
		deadline = time.After(patience)
	}
	for len(s.ahead) < size && s.more(deadline) {
		continue
	}
}

// A Cutter returns the length of the whole rows that data starts with.
type Cutter func(data []byte) int

// Block reads whole rows into buf. With the last of them it returns io.EOF.
func (s *Stream) Block(buf []byte, cut Cutter) ([]byte, error) {
	buf = buf[:0]
	for want := reading.BatchBytes; ; {
		buf = slices.Grow(buf, want-len(buf))
		n, err := s.Read(buf[len(buf):want])
		buf = buf[:len(buf)+n]
		if err == nil && !s.live && len(buf) < want {
			continue
		}
		end := cut(buf)
		if errors.Is(err, io.EOF) {
			end = len(buf)
		}
		if fewer := capRows(buf[:end], cut); fewer < end {
			end, err = fewer, nil
		}
		if end > 0 || err != nil {
			s.unread(buf[end:])
			return buf[:end], err
		}
		if len(buf) >= reading.MaxRowBytes {
			return nil, reading.ErrRowTooLong
		}
		if len(buf) == want {
			want *= 2
		}
	}
}

// capRows shortens a block of very short rows to what one request may hold.
func capRows(block []byte, cut Cutter) int {
	for reading.CountLines(reading.View(block)) > reading.MaxBatchRows {
		end := cut(block[:len(block)/2])
		if end == 0 {
			break
		}
		block = block[:end]
	}
	return len(block)
}

func (s *Stream) unread(data []byte) {
	if len(s.ahead) > 0 {
		s.ahead = slices.Concat(data, s.ahead)
		return
	}
	s.spare = append(s.spare[:0], data...)
	s.ahead = s.spare
}

// CutLines is the Cutter of formats that have one row a line.
func CutLines(data []byte) int {
	// Only the forward search is fast, so it picks the stretch for the backward one.
	for end := len(data); end > 0; end -= 1024 {
		if start := max(end-1024, 0); bytes.IndexByte(data[start:end], '\n') >= 0 {
			return bytes.LastIndexByte(data[:end], '\n') + 1
		}
	}
	return 0
}

// counted adds up the bytes that pass.
type counted struct {
	io.Reader
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
