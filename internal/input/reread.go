package input

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/shuffle"
)

var errChanged = reading.Invalidf("a file was changed while it was being learned: learn from a copy of it")

// A rereading stands in for a spool of rows in order. To parse a plain file a second
// time is much quicker than to write its rows out and read them back, and takes no room.
type rereading struct {
	// digests has one for each batch, to tell if a file has changed since it was checked.
	digests []uint64
	// bytes goes by the files' bytes, which is much quicker than contents, by the rows' keys.
	bytes, contents shuffle.Census
}

// digestOf identifies a batch by its bytes in the file, or else by its rows.
func digestOf(b *Batch) uint64 {
	if b.Verbatim != "" {
		return xxhash.Sum64String(b.Verbatim)
	}
	return xxhash.Sum64(fmt.Append(nil, shuffle.ContentKeys(nil, &b.Batch)))
}

func (h *rereading) add(p parsed) {
	if h.digests == nil { // the first rows show what the flags make of the bytes
		h.bytes.Count(0, shuffle.ContentKeys(nil, &p.Batch.Batch), false)
	}
	h.digests = append(h.digests, p.digest)
	h.bytes.Count(p.Len(), []uint64{p.digest}, false)
	h.contents.Count(p.Len(), p.Keys, false)
}

// drain yields all rows but the first skip, from the files that first has checked.
func (h *rereading) drain(first *Reader, skip int, yield func(*Batch) error) error {
	r := &Reader{opts: first.opts, files: first.files, names: first.names, strict: true, check: first.check}
	r.identify = func(p *parsed) { p.digest = digestOf(p.Batch) }
	defer r.stop()
	for _, digest := range h.digests {
		p, err := r.next(context.Background())
		if errors.Is(err, io.EOF) || err == nil && p.digest != digest {
			return errChanged
		} else if err != nil {
			return err
		}
		b := p.Batch
		if skip > 0 {
			from := min(skip, p.Len())
			b, skip = reading.NewBatch(r.names, p.File), skip-from
			b.AppendRange(&p.Batch.Batch, from, p.Len())
			b.Origins = append(b.Origins, p.Origins[from:]...)
			p.Release()
		}
		if b.Len() == 0 {
			b.Release()
		} else if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}
