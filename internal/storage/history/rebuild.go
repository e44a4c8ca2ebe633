package history

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/packed"
	"github.com/sluice/sluice/model"
)

// A Draft is a new model with a history, all in memory. It becomes one journal entry, so a
// crash leaves all of it or nothing.
type Draft struct {
	Model *model.Model
	// Rejected counts the examples that its settings do not take.
	Rejected uint64

	history *History
	files   memoryFiles
}

// NewDraft returns one for an empty model.
func NewDraft(m *model.Model, settings Settings, now int64) *Draft {
	d := &Draft{Model: m, files: memoryFiles{contents: map[File][]byte{}}}
	d.history = Start(m, settings, now, &d.files)
	return d
}

// Learn takes the examples that each passes on, with their times and producers. It calls
// grown after each batch, and stops if that fails.
func (d *Draft) Learn(ctx context.Context, each func(use func(*document.Batch, Source) error) error, grown func() error) error {
	defer func(now int64) { d.history.now = now }(d.history.now) // the examples are from long ago
	walk := func(use func(*record) error) error {
		return each(func(rows *document.Batch, source Source) error { return use(&record{Source: source, rows: rows}) })
	}
	return fold(ctx, d.Model, walk, func(r *record, rejected []document.Rejection) error {
		shape := d.history.shape
		if err := d.history.Tidy(r.Time, &d.files, &d.files); err != nil {
			return err
		}
		if d.history.shape != shape {
			d.files.keepOnly(d.history.Files())
		}
		d.history.Learned(d.Model, r.rows, 0, rejected, r.Source)
		d.Rejected += uint64(len(rejected))
		return grown()
	})
}

// Inherit gives the model, which takes another's place, that one's columns and thresholds.
func (d *Draft) Inherit(from *model.Model) { d.history.Inherit(d.Model, from) }

// Inherit does so for the model at the end of the live line.
func (h *History) Inherit(m, from *model.Model) {
	columns := model.Edit{Columns: new(from.Info().Columns)}
	m.Redo(columns)
	m.CopyThresholds(from)
	h.Changed(Change{Edit: &columns}, 0)
	h.Changed(Change{Rules: m.Rules()}, 0)
}

// MemoryBytes returns about how much memory the draft holds.
func (d *Draft) MemoryBytes() int64 {
	return d.Model.MemoryBytes() + d.history.MemoryBytes() + d.files.bytes
}

// Append appends the draft's bytes, and uses up its files.
//
//	draft = history:string [file:n content:string] model-file
func (d *Draft) Append(b []byte) []byte {
	b = slices.Grow(b, int(d.MemoryBytes()))
	b = packed.AppendCount(packed.AppendString(b, string(d.history.Append(nil))), len(d.files.contents))
	for _, file := range slices.Sorted(maps.Keys(d.files.contents)) {
		content := d.files.contents[file]
		b = append(packed.AppendNumbers(b, file, uint64(len(content))), content...)
		delete(d.files.contents, file)
	}
	buffer := bytes.NewBuffer(b)
	_ = d.Model.Save(buffer) // a buffer takes everything
	return buffer.Bytes()
}

// ReadDraft returns the history and the model's file from a draft's bytes. keep numbers each of
// the history's files.
func ReadDraft(draft []byte, keep func(content []byte) File) (*History, []byte, error) {
	r := packed.NewReader(draft)
	section, numbers := packed.NewReader(r.Take(r.Count(1))), map[File]File{}
	h := Decode(&section)
	for range r.Count(2) {
		file := r.Varint()
		numbers[file] = keep(r.Take(r.Count(1)))
	}
	if r.Failed() || section.Failed() {
		return nil, nil, errDamaged
	}
	h.Renumber(func(file File) File { return numbers[file] })
	return h, r.Rest(), nil
}

// memoryFiles are the Files and the Keeper of a draft.
type memoryFiles struct {
	contents map[File][]byte
	last     File
	bytes    int64
}

func (f *memoryFiles) Open(file File) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(f.contents[file])), nil
}

func (f *memoryFiles) KeepModel(m *model.Model) File { return f.KeepSegment(m.Save) }

func (f *memoryFiles) KeepSegment(write func(io.Writer) error) File {
	var content bytes.Buffer
	_ = write(&content) // a buffer takes everything
	f.last++
	f.contents[f.last], f.bytes = content.Bytes(), f.bytes+int64(content.Len())
	return f.last
}

func (f *memoryFiles) keepOnly(files []File) {
	for file, content := range f.contents {
		if !slices.Contains(files, file) {
			f.bytes -= int64(len(content))
			delete(f.contents, file)
		}
	}
}
