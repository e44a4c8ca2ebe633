package input

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/parallel"
	"github.com/sluice/sluice/internal/input/shuffle"
	"github.com/sluice/sluice/internal/input/source"
)

// SpoolOptions says how to spool.
type SpoolOptions struct {
	// Shuffle yields the rows in an order that depends only on which rows there are.
	Shuffle bool
	// KeepTime overrules Shuffle if a time field only rises.
	KeepTime bool
	// Reread lets files be read a second time: without the guessed fields that give the
	// label away, and in place of holding many rows.
	Reread bool
	// Check, if set, is as for Reader.Check. It may see a row twice if Reread is set.
	Check Check
	// Visit, if set, sees each run of rows that have passed, on any goroutine.
	Visit func(*document.Batch)
	// Fingerprint makes the first of Spooled.Fingerprints meaningful, and AllFingerprints the rest.
	Fingerprint, AllFingerprints bool

	memoryBytes int  // in place of spoolMemory, for tests
	held        bool // the rows themselves are held, even where their extents might do
}

// spoolMemory is how much is held before a temporary file is used.
const spoolMemory = 64 << 20

// Spooled is rows that have all been read and checked.
type Spooled struct {
	// RisingTime names the field for whose sake the rows were not shuffled, if any.
	RisingTime string

	reader *Reader
	// rows is empty if again is set, and has only extents if mapped is.
	rows   *shuffle.Spool
	again  *rereading
	mapped *mapped
	skip   int

	start     sync.Once
	stream    *parallel.Stream[*Batch]
	producing sync.WaitGroup
}

// Spool reads all of r, on which Next must not have been called. A bad row is an
// error, unless r skips those. r must stay open until the result is closed.
func Spool(ctx context.Context, r *Reader, opts SpoolOptions) (*Spooled, error) {
	if r.strict = true; opts.Check != nil {
		r.Check(opts.Check)
	}
	opts.memoryBytes = cmp.Or(opts.memoryBytes, spoolMemory)
	opts.Reread = opts.Reread && !slices.ContainsFunc(r.files, source.File.ReadsOnce)
	for {
		f := filling{Spooled: &Spooled{reader: r}, opts: opts, large: opts.Reread && r.total > int64(opts.memoryBytes/16)}
		if err := f.fill(ctx); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		leaks := f.leaks()
		if leaks == nil && !f.timeFell && !f.misplaced {
			return f.Spooled, nil
		}
		if err := f.Close(); err != nil {
			return nil, err
		}
		opts.KeepTime, opts.held = opts.KeepTime && !f.timeFell, opts.held || f.misplaced
		r.rewind(append(r.opts.Leaks, leaks...))
	}
}

// Rows returns the number of rows, those passed over by Skip included.
func (s *Spooled) Rows() int {
	if s.again != nil {
		return s.again.bytes.Len()
	}
	return s.rows.Len()
}

// Fingerprints each stand for these rows in this order. The first is the quickest to find.
func (s *Spooled) Fingerprints() []string {
	if s.again != nil {
		return []string{s.again.bytes.Fingerprint(), s.again.contents.Fingerprint()}
	}
	return []string{s.rows.Fingerprint()}
}

// Skip passes over the first n rows. Call it before Next.
func (s *Spooled) Skip(n int) { s.skip = n }

// Next returns the next batch, which is never empty, or io.EOF.
func (s *Spooled) Next() (*Batch, error) {
	s.start.Do(func() {
		s.producing.Add(1)
		workers := parsers()
		s.stream = parallel.Start(workers, workers, func(submit func(parallel.Job[*Batch]) error) error {
			defer s.producing.Done()
			// Closing a large file takes a while, so it starts while the last rows are in use.
			defer s.producing.Go(func() { _ = s.rows.Close() })
			yield := func(b *Batch) error { return submit(func() (*Batch, error) { return b, nil }) }
			switch {
			case s.again != nil:
				return s.again.drain(s.reader, s.skip, yield)
			case s.mapped != nil:
				return s.rows.DrainExtents(s.reader.names, s.skip, func(b *Batch) error {
					return submit(func() (*Batch, error) { return s.mapped.fill(b, s.rows) })
				})
			}
			return s.rows.Drain(s.reader.names, s.skip, yield)
		})
	})
	if s.stream == nil {
		return nil, parallel.ErrClosed
	}
	return s.stream.Next(context.Background())
}

// Close frees the spool. Batches that were handed out stay valid.
func (s *Spooled) Close() error {
	if s.start.Do(func() {}); s.stream != nil {
		s.stream.Close()
		s.producing.Wait()
	}
	return errors.Join(s.rows.Close(), s.mapped.close())
}
