package reading

import (
	"errors"
	"sync"

	"github.com/sluice/sluice/document"
)

const (
	// BatchBytes is about how much text a batch holds. With its rows, that fits a core's cache.
	BatchBytes = 256 << 10
	// MaxBatchRows is what one request may hold.
	MaxBatchRows = 16 << 10
	// MaxRowBytes bounds a row, and a file that is one document.
	MaxRowBytes = 64 << 20
)

// ErrRowTooLong refuses a row of more than MaxRowBytes.
var ErrRowTooLong = document.Errorf(document.Limit, "a row is longer than the limit of %d MiB: is a quote or a bracket left open?", MaxRowBytes>>20)

// A Batch is a run of rows, with the place of each. What its methods return is
// valid until Release.
type Batch struct {
	document.Batch
	// Errors lists, in order, the rows that cannot be used. One that could not be
	// read is blank.
	Errors []document.Rejection
	// Omitted lists the rows that an Omission kept out of the batch.
	Omitted []*RowError

	// Origins has an entry for each row.
	Origins []Origin
	// File is the index of the file whose rows are being added.
	File int
	// Verbatim is the text that the rows came from, if it stands so in a file on disk.
	Verbatim string
	// Offset and Line are where Verbatim starts in the file.
	Offset int64
	Line   int
	// Reparse is set if any of the file's rows can be put end to end and read as they were here.
	// It adds those of a text that an empty batch has borrowed.
	Reparse func(b *Batch, text string)
	// Keys and Extents are room for a spool's notes on each row.
	Keys    []uint64
	Extents []Extent
	files   []string
	block   []byte
}

// An Origin is a Place that holds the file's index in place of its name.
type Origin struct{ File, Line int }

// An Extent is where a row's lines lie in its file, with a checksum of them.
type Extent struct{ Start, Size, Line, Sum uint32 }

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch for rows of files[file].
func NewBatch(files []string, file int) *Batch {
	b := batches.Get().(*Batch)
	b.files, b.File = files, file
	return b
}

// Place returns where a row starts.
func (b *Batch) Place(row int) Place {
	return Place{File: b.files[b.Origins[row].File], Line: b.Origins[row].Line}
}

// Release lets the batch's memory be used again. Calling it is optional, and
// safe from any goroutine, once.
func (b *Batch) Release() {
	b.Reset()
	b.Errors, b.Omitted, b.Origins = nil, nil, b.Origins[:0]
	b.Verbatim, b.Reparse, b.Keys, b.Extents = "", nil, b.Keys[:0], b.Extents[:0]
	batches.Put(b)
}

// Block returns an empty buffer to read into and then Borrow. It has room past
// BatchBytes for the texts that must be rewritten, such as those with escapes.
func (b *Batch) Block() []byte {
	if b.block == nil {
		b.block = make([]byte, 0, 2*BatchBytes)
	}
	return b.block
}

// Add appends an empty row that starts on a line, and returns its index.
func (b *Batch) Add(line int) int {
	b.Origins = append(b.Origins, Origin{b.File, line})
	return b.AddRow()
}

// AddLabelled is Add for a row whose label, if it has one, is given for the whole file.
func (b *Batch) AddLabelled(line int, label string) int {
	row := b.Add(line)
	if label != "" {
		b.SetLabels(row, label)
	}
	return row
}

// Refuse turns the row last added into an error, or for an Omission takes it out.
func (b *Batch) Refuse(err error) {
	if _, omitted := errors.AsType[Omission](err); omitted {
		last := b.Len() - 1
		b.Omitted = append(b.Omitted, &RowError{Place: b.Place(last), Err: err})
		b.Truncate(last)
		b.Origins = b.Origins[:last]
		return
	}
	b.Blank(b.Len() - 1)
	b.Errors = append(b.Errors, Rejection(b.Len()-1, err))
}

// Rejection blames a row for an error, and keeps the error's code if it has one.
func Rejection(row int, err error) document.Rejection {
	reason, ok := errors.AsType[*document.Error](err)
	if !ok {
		reason = &document.Error{Code: document.Invalid, Reason: err.Error()}
	}
	return document.Rejection{Index: row, Err: reason}
}
