package format

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
)

// HeadBytes is how much of a file is looked at to decide its layout.
const HeadBytes = 1 << 20

// How long the first rows of a pipe may wait for more, to make a better sample.
const (
	ScoringPatience  = 25 * time.Millisecond
	learningPatience = 500 * time.Millisecond
)

// ErrNeedRows asks for a longer sample.
var ErrNeedRows = errors.New("too few rows to tell the format")

// A Layout is how one file's bytes become rows.
type Layout struct {
	Description string
	Plan        *columns.Plan // nil if the format has no columns
	Start       int           // where the rows begin
	Cut         source.Cutter
	// Parse adds the rows of a block, which the batch has borrowed. It runs on any core.
	Parse func(*reading.Batch, Block)
	// Loose says that each row starts a line, and means the same wherever it stands.
	// Parse clears the Reparse of a batch that has an exception.
	Loose bool
	// End, if set, is given the last byte that is not white space.
	End func(last byte) error
}

// A Block is whole rows of text.
type Block struct {
	Text string
	Line int // the number of the first line
	// Suspect is set when some bytes do not fit the charset.
	Suspect bool
	Charset source.Charset
}

// Check returns an error if row has bytes that do not fit the charset.
func (k *Block) Check(row string) error {
	if k.Suspect && !k.Charset.Fits(row) {
		return k.Charset.Misfit()
	}
	return nil
}

// A Head is the start of a file, from which its layout is decided.
type Head struct {
	Text      string
	Whole     bool   // the file has no more
	Alone     bool   // no other file is read
	Format    string // as named or as the extension suggests; may be empty
	Extension string
	Charset   source.Charset
	Options   *reading.Options
}

// Lines returns the head without its unfinished last line.
func (h *Head) Lines() string {
	if h.Whole {
		return h.Text
	}
	return h.Text[:strings.LastIndexByte(h.Text, '\n')+1]
}

// ReadText reads a file of text by the layout that decide finds, from as much of its
// start as can be had without holding up a live pipe.
func (f *File) ReadText(decide func(*Head) (*Layout, error)) error {
	s, patience := f.Stream, ScoringPatience
	if f.Options.Labelled {
		patience = learningPatience
	}
	h := &Head{Alone: len(f.Files) == 1, Format: f.Format, Extension: f.Extension(), Options: f.Options, Charset: s.Decode(f.Options.Encoding)}
	for size := HeadBytes; ; size = max(HeadBytes, 2*len(s.Ahead())) {
		s.GatherLines(size, patience)
		h.Text, h.Whole = strings.Clone(s.Ahead()), errors.Is(s.Err(), io.EOF)
		l, err := decide(h)
		if err == nil && f.ReadsOnce() && f.findsLeaks(l, h) {
			l, err = decide(h)
		}
		switch {
		case err == nil:
			return f.ReadBlocks(l, &h.Charset)
		case !errors.Is(err, ErrNeedRows):
			return err
		case h.Whole:
			return nil // it has no rows
		case s.Err() != nil:
			return s.Err()
		case len(s.Ahead()) >= reading.MaxRowBytes:
			return reading.ErrRowTooLong
		}
		s.Await()
	}
}

// findsLeaks notes in the options the fields that give the label away in a stream's first
// rows. A file that can be read twice is judged by all of its rows instead.
func (f *File) findsLeaks(l *Layout, h *Head) bool {
	if l.Plan == nil {
		return false
	}
	finder, rows := l.Plan.NewLeakFinder(), h.Text[l.Start:]
	if !finder.Watches() {
		return false
	}
	if !h.Whole {
		rows = rows[:l.Cut(reading.BytesOf(rows))]
	}
	b := f.NewBatch()
	defer b.Release()
	b.Borrow(slices.Clip(reading.BytesOf(rows)))
	l.Parse(b, Block{Text: rows})
	finder.Add(&b.Batch)
	f.Options.Leaks = finder.Leaks(!h.Whole)
	return f.Options.Leaks != nil
}

// ReadBlocks submits the rest of the file, a block at a time. Without a charset, any bytes are valid.
func (f *File) ReadBlocks(l *Layout, charset *source.Charset) error {
	f.Announce(l.Description, l.Plan)
	line := 1 + reading.CountLines(f.Stream.Ahead()[:l.Start])
	f.Stream.Skip(l.Start)
	offset, err := f.Stream.Offset()
	if err != nil {
		return err
	}
	reparse := func(b *reading.Batch, text string) { l.Parse(b, Block{Text: text}) }
	var last byte
	for {
		b := f.NewBatch()
		data, readErr := f.Stream.Block(b.Block(), l.Cut)
		b.Borrow(data)
		k := Block{Text: reading.View(data), Line: line}
		line += reading.CountLines(k.Text)
		if f.Stream.IsVerbatim() {
			b.Verbatim, b.Offset, b.Line = k.Text, offset, k.Line
			offset += int64(len(data))
		}
		if rest := strings.TrimRight(k.Text, " \t\r\n"); rest != "" {
			last = rest[len(rest)-1]
		}
		if err := f.Submit(b, func() {
			if charset != nil {
				k.Charset, k.Suspect = *charset, !charset.Fits(k.Text)
			}
			if l.Loose && b.Verbatim != "" && !k.Suspect {
				b.Reparse = reparse
			}
			l.Parse(b, k)
		}); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			if l.End == nil {
				return nil
			}
			if readErr = l.End(last); readErr == nil {
				return nil
			}
		}
		if readErr != nil {
			return reading.AtLine(line, readErr)
		}
	}
}
