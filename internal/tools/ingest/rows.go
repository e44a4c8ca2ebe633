// Package ingest teaches a model from users' files. A file is checked whole
// before any of it is learned, and a run that was cut short can be finished
// without learning a row twice.
package ingest

import (
	"context"
	"errors"
	"io"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/internal/tools/backend"
)

// errNoRows refuses input that holds nothing to learn.
var errNoRows = errors.New("the input has no rows to learn from")

// errAllBlank refuses input that has only labels, and perhaps ids.
var errAllBlank = errors.New("no row has any text or fields, and a model cannot look a document up by its id: check --text-column")

// Options says how rows become examples.
type Options struct {
	// InOrder keeps the rows' order. Corrections always do, so that the last one wins.
	InOrder    bool
	Correction bool
	// Shuffle shuffles even rows whose time only rises.
	Shuffle bool
	// OnlyNew refuses the rows that a model could not recognize again.
	OnlyNew bool
	// Resume says that an earlier run may have begun on the rows.
	Resume bool
	// User, if set, is given to every row.
	User string
}

// Rows are checked examples on their way to a model.
type Rows struct {
	// Count is 0 for a stream, whose end nobody knows.
	Count int
	// MultiLabel reports that the model is, or has to be, multi-label.
	MultiLabel bool
	Columns    document.Columns
	// RisingTime names the field for whose sake the rows keep their order, if any.
	RisingTime string

	bytes   int64 // of the files, once they are spooled
	checked *checker
	held    []*input.Batch // read ahead of next
	next    backend.Source
	// One of these is set, or for given examples neither.
	spooled *input.Spooled
	stream  *input.Reader
}

// Spool reads and checks all of r. The caller must close the result.
func Spool(ctx context.Context, r *input.Reader, target Target, opts Options) (*Rows, error) {
	ctx, refuseAll := context.WithCancelCause(ctx)
	defer refuseAll(nil)
	c, err := newChecker(target, opts, refuseAll)
	if err != nil {
		return nil, err
	}
	c.closeLabels()
	spooled, err := input.Spool(ctx, r, input.SpoolOptions{
		Shuffle: !opts.InOrder && !opts.Correction, KeepTime: !opts.Shuffle, Reread: true,
		Fingerprint: true, AllFingerprints: opts.Resume, Check: c.admit,
	})
	if err != nil {
		return nil, err
	}
	c.allPassed.Store(!c.anyRefused.Load())
	if spooled.Rows() == 0 {
		refuseAll(errNoRows)
	} else if !c.content.Load() {
		refuseAll(errAllBlank)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, errors.Join(err, spooled.Close())
	}
	rows := &Rows{checked: c, Count: spooled.Rows(), MultiLabel: c.multiLabel(), Columns: r.Columns(), RisingTime: spooled.RisingTime, next: spooled.Next, spooled: spooled}
	rows.bytes, _ = r.Progress()
	return rows, nil
}

// Stream checks r's rows as they arrive. It waits for the first ones, which
// decide whether a new model is multi-label.
func Stream(ctx context.Context, r *input.Reader, target Target, opts Options) (*Rows, error) {
	// What only the rows together can break, the model refuses row by row.
	c, err := newChecker(target, opts, func(error) {})
	if err != nil {
		return nil, err
	}
	r.Check(c.admit)
	context.AfterFunc(ctx, func() { _ = r.Close() })
	first, err := r.Next()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return nil, errNoRows
	case err != nil:
		return nil, err
	}
	return &Rows{checked: c, MultiLabel: c.multiLabel(), Columns: r.Columns(), held: []*input.Batch{first}, next: r.Next, stream: r}, nil
}

// Given checks examples that came from no file, but from the place called name.
func Given(name string, examples []document.Example, target Target, opts Options) (*Rows, error) {
	var refusal error
	c, err := newChecker(target, opts, func(err error) { refusal = err })
	if err != nil {
		return nil, err
	}
	batch := input.BatchOf(name, examples)
	if refused := c.admit(&batch.Batch, 0, batch.Len()); len(refused) > 0 {
		return nil, refused[0].Err
	}
	return &Rows{checked: c, Count: len(examples), MultiLabel: c.multiLabel(), next: backend.Only(batch)}, refusal
}

func (c *checker) multiLabel() bool {
	return c.target.MultiLabel() || (c.target.Existing == nil && c.labelLists.Load())
}

// Resumable reports whether a later run could read the same rows again.
func (r *Rows) Resumable() bool { return r.spooled != nil }

// Peek returns a copy of the first rows, which would take about maxBytes as examples.
// It leaves them to be learned.
func (r *Rows) Peek(maxBytes int) (*document.Batch, error) {
	const perExample, perField = 400, 100
	first := new(document.Batch)
	for i := 0; maxBytes > 0; i++ {
		if err := r.hold(i + 1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		held := &r.held[i].Batch
		first.AppendRange(held, 0, held.Len())
		for row := range held.Len() {
			fields, _ := held.Fields(row)
			maxBytes -= perExample + perField*len(fields) + held.TextBytes(row) + len(held.Mail(row)) + 4*len(held.Vector(row))
		}
	}
	return first, nil
}

// Place returns where one of the rows that Peek gave came from.
func (r *Rows) Place(row int) input.Place {
	i := 0
	for ; row >= r.held[i].Len(); i++ {
		row -= r.held[i].Len()
	}
	return r.held[i].Place(row)
}

// hold reads ahead until so many batches are held.
func (r *Rows) hold(batches int) error {
	for len(r.held) < batches {
		batch, err := r.next()
		if err != nil {
			return err
		}
		r.held = append(r.held, batch)
	}
	return nil
}

func (r *Rows) take() (*input.Batch, error) {
	if len(r.held) == 0 {
		return r.next()
	}
	batch := r.held[0]
	r.held = r.held[1:]
	return batch, nil
}

// abort ends a wait for more rows.
func (r *Rows) abort() {
	if r.stream != nil {
		_ = r.stream.Close()
	}
}

// Close frees what the rows hold.
func (r *Rows) Close() error {
	if r.spooled == nil {
		return nil
	}
	return r.spooled.Close()
}
