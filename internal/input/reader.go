package input

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/parallel"
	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/format/whole"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
)

const (
	maxParsers      = 8 // past this, the one goroutine that reads is the limit
	maxSkippedShown = 10
	maxDescriptions = 3
)

func parsers() int { return min(runtime.GOMAXPROCS(0), maxParsers) }

// A Reader yields the rows of some files, in order. Next is for one goroutine;
// the other methods are safe from any.
type Reader struct {
	opts  Options
	files []source.File
	names []string
	stdin io.Reader
	total int64
	read  atomic.Int64

	// Set, if at all, before the first Next.
	strict bool // a bad row ends the reading
	check  Check
	// identify runs on any core, on the rows that have passed.
	identify func(*parsed)

	start  sync.Once
	stream *parallel.Stream[parsed]
	err    error

	mu           sync.Mutex
	descriptions []string
	warning      string
	plans        []*columns.Plan
	skipCount    int
	skipped      []*RowError
}

// parsed is a batch that has been filled and checked.
type parsed struct {
	*Batch
	digest  uint64
	skipped []*RowError
	failure error // ends the reading after these rows
}

// Open prepares to read paths, which are files, folders or LABEL=PATH. No path,
// or "-", is stdin. Nothing is read before the first Next.
func Open(paths []string, stdin io.Reader, opts reading.Options) (*Reader, error) {
	if err := checkOptions(&opts); err != nil {
		return nil, err
	}
	files, err := source.Find(paths, stdin, &opts, func(file source.File) bool { return isDocument(file, &opts) })
	if err != nil {
		return nil, err
	}
	for i := range files {
		if err := labelByPartition(&files[i], &opts); err != nil {
			source.Close(files)
			return nil, err
		}
	}
	r := &Reader{opts: opts, files: files, stdin: stdin, strict: opts.Labelled}
	sized := true
	for _, s := range files {
		r.names = append(r.names, s.Name())
		r.total += s.Size
		sized = sized && !s.Live
	}
	if !sized {
		r.total = 0
	}
	return r, nil
}

// Check has check see each row that could be read. Call it before the first Next.
func (r *Reader) Check(check Check) { r.check = check }

// Next returns the next batch, which is never empty, or io.EOF. From a pipe it
// returns the rows that have arrived without waiting for more.
func (r *Reader) Next() (*Batch, error) {
	p, err := r.next(context.Background())
	return p.Batch, err
}

func (r *Reader) next(ctx context.Context) (parsed, error) {
	r.start.Do(func() {
		r.stream = parallel.Start(parsers(), 2*parsers(), r.readFiles)
	})
	if r.stream == nil {
		return parsed{}, parallel.ErrClosed
	}
	for r.err == nil {
		var p parsed
		if p, r.err = r.stream.Next(ctx); r.err != nil {
			if r.err == io.EOF { //nolint:errorlint // a file's error may wrap it
				r.err = cmp.Or(columns.CheckAwaited(r.plans), r.checkColumnsUsed(), io.EOF)
			}
			break
		}
		r.err = p.failure
		r.countSkipped(p.skipped)
		if p.Len() > 0 {
			return p, nil
		}
		p.Release()
	}
	return parsed{}, r.err
}

// checkColumnsUsed refuses column flags that none of the files could follow.
func (r *Reader) checkColumnsUsed() error {
	if len(r.plans) > 0 || len(r.descriptions) == 0 {
		return nil
	}
	if err := format.RefuseColumns(&r.opts, r.descriptions[0]); err != nil && r.files[0].LabelKey == "" {
		return reading.InFile(r.names[0], err)
	}
	return nil
}

func (r *Reader) readFiles(submit func(parallel.Job[parsed]) error) error {
	out := &format.Output{Files: r.names, Progress: &r.read, Announce: r.announce, Submit: func(b *Batch, fill func()) error {
		return submit(func() (parsed, error) {
			if fill != nil {
				fill()
			}
			return r.settle(b), nil
		})
	}}
	for i := 0; i < len(r.files); {
		n, err := whole.ReadRun(out, r.files, i, &r.opts)
		if n == 0 && err == nil {
			n, err = 1, r.readFile(out, i)
		}
		if err != nil {
			return reading.InFile(r.names[i], err)
		}
		i += n
	}
	return nil
}

func (r *Reader) readFile(out *format.Output, index int) error {
	file, opts := r.files[index], r.opts
	if taken := r.Columns(); columns.Any(taken) {
		opts.Remembered, opts.Settled = taken, true
	}
	if file.LabelKey != "" && !file.LabelFromFolder {
		opts.Columns.Label, opts.Remembered.Label = "", file.LabelKey
	}
	if opts.Partitions = file.Partitions; opts.Columns.Label == "" {
		opts.Label, opts.LabelFromFolder = file.Label, file.LabelFromFolder
	}
	stream, err := file.Open(r.stdin, &r.read)
	if err != nil {
		return err
	}
	defer stream.Close()
	return readAnyFormat(&format.File{File: file, Output: out, Index: index, Stream: stream, Format: expectedFormat(file, &opts), Options: &opts})
}

// checkBatch adds the rows that the check refuses to a filled batch's errors.
func (r *Reader) checkBatch(b *Batch) {
	if r.check == nil {
		return
	}
	var all []document.Rejection
	from := 0
	for _, unread := range b.Errors {
		all = append(append(all, r.checkRows(b, from, unread.Index)...), unread)
		from = unread.Index + 1
	}
	b.Errors = append(all, r.checkRows(b, from, b.Len())...)
}

// settle checks a filled batch and deals with its bad rows.
func (r *Reader) settle(b *Batch) parsed {
	r.checkBatch(b)
	p := parsed{Batch: b, skipped: b.Omitted}
	switch {
	case len(b.Errors) == 0:
	case r.opts.SkipInvalid:
		good, bad := r.withoutErrors(b)
		p.Batch, p.skipped = good, append(bad, p.skipped...)
	case r.strict:
		first := b.Errors[0]
		p.failure = &RowError{Place: b.Place(first.Index), Err: first.Err}
		b.Truncate(first.Index)
		b.Origins, b.Errors = b.Origins[:first.Index], nil
	}
	if r.identify != nil {
		r.identify(&p)
	}
	return p
}

func (r *Reader) checkRows(b *Batch, from, to int) []document.Rejection {
	if from == to {
		return nil
	}
	refused := r.check(&b.Batch, from, to)
	if len(refused) == 0 {
		return nil
	}
	// A value that is far too long has often come from the wrong column.
	if plan := r.firstPlan(); plan != nil {
		guesses := strings.Join(plan.Guesses(), ", ")
		for i, row := range refused {
			if guesses != "" && row.Err.Code == document.Limit {
				refused[i].Err = document.Errorf(document.Limit, "%s. Check these guesses too: %s", row.Err.Reason, guesses)
			}
		}
	}
	return refused
}

// withoutErrors releases b, and returns its good rows and its bad ones.
func (r *Reader) withoutErrors(b *Batch) (good *Batch, bad []*RowError) {
	defer b.Release()
	good = reading.NewBatch(r.names, b.File)
	var rows []uint32
	for row := range b.Len() {
		if len(bad) == len(b.Errors) || b.Errors[len(bad)].Index != row {
			rows, good.Origins = append(rows, uint32(row)), append(good.Origins, b.Origins[row])
			continue
		}
		err := b.Errors[len(bad)].Err
		reason := strings.TrimSuffix(err.Reason, ", or "+reading.SkipHint)
		bad = append(bad, &RowError{Place: b.Place(row), Err: &document.Error{Code: err.Code, Reason: reason}})
	}
	good.AppendRows(&b.Batch, rows)
	return good, bad
}

func (r *Reader) countSkipped(rows []*RowError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipCount += len(rows)
	r.skipped = append(r.skipped, rows[:min(len(rows), maxSkippedShown-len(r.skipped))]...)
}

// announce records how a file is being read. The first columns are kept for the
// files that follow, so that a field has one kind in all of them.
func (r *Reader) announce(description string, p *columns.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.descriptions) < maxDescriptions && !slices.Contains(r.descriptions, description) {
		r.descriptions = append(r.descriptions, description)
	}
	if p != nil {
		r.plans = append(r.plans, p)
	}
}

// Columns returns the columns taken from the first file that has any, each field
// with its kind. It is meaningful once Next has returned.
func (r *Reader) Columns() document.Columns {
	if p := r.firstPlan(); p != nil {
		return p.Columns
	}
	return document.Columns{}
}

// Describe says in one line how the files are being read.
func (r *Reader) Describe() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	description := strings.Join(r.descriptions, "; then ")
	if r.warning != "" {
		description += "; " + r.warning
	}
	return description
}

// LeftOut lists the columns that the first file has and the model does not see.
func (r *Reader) LeftOut() []LeftOut {
	if p := r.firstPlan(); p != nil {
		return p.LeftOut()
	}
	return nil
}

func (r *Reader) firstPlan() *columns.Plan {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.plans) == 0 {
		return nil
	}
	return r.plans[0]
}

// rewind has a Reader start again, without some columns.
func (r *Reader) rewind(leaks []string) {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read.Store(0)
	r.opts.Leaks, r.start, r.err = leaks, sync.Once{}, nil
	r.descriptions, r.plans, r.skipCount, r.skipped = nil, nil, 0, nil
}

// LacksColumns reports whether a file so far lacks a column that the model has learned from.
func (r *Reader) LacksColumns() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.plans, func(p *columns.Plan) bool { return len(p.Lacks) > 0 })
}

func (r *Reader) warn(warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warning = warning
}

// Progress returns the bytes read so far, and their total or 0 if that is unknown.
func (r *Reader) Progress() (read, total int64) {
	if r.total == 0 {
		return r.read.Load(), 0
	}
	return min(r.read.Load(), r.total), r.total
}

// Skipped returns how many bad rows were left out, and the first few of them.
func (r *Reader) Skipped() (count int, first []*RowError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.skipCount, slices.Clone(r.skipped)
}

// Stdin reports whether standard input is among the files.
func (r *Reader) Stdin() bool {
	return slices.ContainsFunc(r.files, func(s source.File) bool { return s.Path == source.Stdin })
}

// Close stops the reading, and makes a waiting Next return.
func (r *Reader) Close() error {
	r.stop()
	source.Close(r.files)
	return nil
}

func (r *Reader) stop() {
	if r.start.Do(func() {}); r.stream != nil {
		r.stream.Close()
	}
}
