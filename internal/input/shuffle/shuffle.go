// Package shuffle holds any number of rows in bounded memory, and gives them back
// as they came or shuffled.
//
// The shuffled order is that of mix(content, n), for the nth row with that
// content. It depends only on which rows there are, and spreads repeats out.
package shuffle

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/base/textkey"
	"github.com/sluice/sluice/internal/input/reading"
)

// A Spool holds rows until all have come. It is for one goroutine.
type Spool struct {
	memory int
	store  store
	packer packer
	Census

	// inOrder has the rows, unless they are shuffled.
	inOrder tape
	// late has the rows that are numbered as if they had come last.
	late tape
	// keyed has them by their final keys. uncounted has, by content, those that
	// came after counts was full, until Finish.
	keyed, uncounted *partition
	counts           counter
	spellings        spellings
	usual            map[string]string
}

// New returns a Spool that keeps about so many bytes of rows in memory.
func New(shuffled bool, memory int) *Spool {
	s := &Spool{memory: memory, store: newStore(memory), packer: packer{names: &names{numbers: map[string]uint32{}}}, spellings: spellings{}}
	if shuffled {
		s.keyed, s.uncounted = &partition{store: &s.store}, &partition{store: &s.store}
		s.counts.reset(1)
	}
	return s
}

// Add copies a batch whose Keys are its ContentKeys. If the rows have Extents, as either all or
// none must, it holds only those.
func (s *Spool) Add(b *reading.Batch) (err error) {
	s.Count(b.Len(), b.Keys, s.keyed != nil)
	if s.packer.start(b); s.keyed != nil {
		s.spellings.count(&b.Batch)
	}
	for row := 0; row < len(b.Keys) && err == nil; row++ {
		if r := s.packer.pack(row); s.keyed == nil {
			err = s.store.write(&s.inOrder, r)
		} else if opensWithEmptyLine(b.Text(row)) {
			err = s.store.write(&s.late, r)
		} else {
			const rowsAhead = 12
			s.counts.expect(b.Keys[min(row+rowsAhead, len(b.Keys)-1)])
			err = s.number(r)
		}
	}
	return err
}

// opensWithEmptyLine finds the one difference that a model sees and a key does not: such a text has no title.
func opensWithEmptyLine(text string) bool {
	if len(textkey.Trim(text)) == len(text) {
		return false
	}
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	return rest != "" && strings.ContainsAny(text[:len(text)-len(rest)], "\r\n")
}

// countLimit is how many contents are counted at a time. Each takes up to 32 bytes.
func (s *Spool) countLimit() int { return max(1, s.memory/128) }

// number gives a record its final key, by which repeat of its content it is, or puts it off.
func (s *Spool) number(r record) error {
	n, counted := s.counts.next(r.key(), s.countLimit())
	if !counted {
		return s.uncounted.add(r)
	}
	r.setKey(mix(r.key(), n))
	return s.keyed.add(r)
}

// numberUncounted numbers the records that were put off. All repeats of a content
// share a range, so each range is counted afresh.
func (s *Spool) numberUncounted(ctx context.Context) error {
	p := s.uncounted
	for i := range p.tapes {
		t := &p.tapes[i]
		if t.rows == 0 {
			continue
		}
		s.counts.reset(min(t.rows, s.countLimit()))
		s.uncounted = p.finer()
		if err := cmp.Or(context.Cause(ctx), s.store.each(t, s.number)); err != nil {
			return err
		}
		if err := s.numberUncounted(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Finish follows the last Add. The warning, if any, names two labels that may be one.
func (s *Spool) Finish(ctx context.Context) (warning string, err error) {
	if s.keyed == nil {
		return "", nil
	}
	s.usual, warning = s.spellings.usual()
	if err := s.store.each(&s.late, s.number); err != nil {
		return warning, err
	}
	return warning, s.numberUncounted(ctx)
}

// each visits all records but the first skip, once.
func (s *Spool) each(skip int, use func(record) error) error {
	visit := func(r record) error {
		if skip > 0 {
			skip--
			return nil
		}
		return use(r)
	}
	if s.keyed == nil {
		return s.store.each(&s.inOrder, visit)
	}
	return s.keyed.drain(new(sorter), s.memory/4, visit)
}

// isFull reports whether a batch of so many rows and bytes has no room for another row of this size.
func isFull(rows, bytes, size int) bool {
	return rows == reading.MaxBatchRows || rows > 0 && bytes+size > reading.BatchBytes
}

// Drain yields all rows but the first skip, once. files are the names that their origins refer to.
func (s *Spool) Drain(files []string, skip int, yield func(*reading.Batch) error) error {
	u := unpacker{names: s.packer.names}
	b := reading.NewBatch(files, 0)
	records, rows := b.Block(), 0
	flush := func() error {
		u.unpack(b, records)
		s.Respell(&b.Batch)
		return yield(b)
	}
	err := s.each(skip, func(r record) error {
		if isFull(rows, len(records), len(r)) {
			if err := flush(); err != nil {
				return err
			}
			b = reading.NewBatch(files, 0)
			records, rows = b.Block(), 0
		}
		records, rows = append(records, r...), rows+1
		return nil
	})
	if err != nil || rows == 0 {
		return err
	}
	return flush()
}

// DrainExtents is Drain for rows that came with Extents. The batches have nothing else, and
// want Respell once they are filled.
func (s *Spool) DrainExtents(files []string, skip int, yield func(*reading.Batch) error) error {
	b, bytes := reading.NewBatch(files, 0), 0
	err := s.each(skip, func(r record) error {
		e := r.extent()
		if isFull(len(b.Extents), bytes, int(e.Size)) {
			if err := yield(b); err != nil {
				return err
			}
			b, bytes = reading.NewBatch(files, 0), 0
		}
		b.Extents, bytes = append(b.Extents, e), bytes+int(e.Size)
		return nil
	})
	if err != nil || len(b.Extents) == 0 {
		return err
	}
	return yield(b)
}

// Close removes the temporary file. It may be called again.
func (s *Spool) Close() error { return s.store.close() }
