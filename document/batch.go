package document

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sluice/sluice/internal/base/memory"
)

// MaxBatchBytes bounds the text of a Batch. Passing it panics, so whoever fills
// one from outside input starts another well before.
const MaxBatchBytes = math.MaxUint32

// A Batch is a run of examples or documents, called its rows, in flat columns.
// All text lies in one buffer, and each label and field name is stored once. It
// is the form in which rows travel from a reader to the hasher.
//
// The zero value is empty and ready. Any number of goroutines may read a Batch
// that none is changing. What its methods return shares its memory, and is valid
// until Reset.
type Batch struct {
	rows int

	// text is own, or a buffer that was borrowed.
	text     []byte
	own      []byte
	borrowed bool

	// Each has an entry for each row, but ends after the last row that has a value.
	texts, ids, users, mails column[span] // of text
	vectors                  column[span] // of components
	labels                   column[span] // of labelNumbers
	fields                   column[fieldRun]
	weights                  column[weight]
	corrections              column[bool]

	components   []float32
	labelNumbers []uint32
	// Neighbouring rows that have the same fields share one run of keyNumbers.
	keyNumbers []uint32
	values     []Value
	// encodedFields is what they were decoded from, while they are unchanged.
	encodedFields []byte

	names      []byte // what the dictionaries point into
	labelNames dictionary[string]
	keys       dictionary[FieldKey]
	// lastShape is the run of keyNumbers of the row that last got fields.
	lastShape span
	scratch   []uint32
}

// A span is a stretch of one of a batch's buffers.
type span struct{ start, end uint32 }

func (s span) size() int { return int(s.end - s.start) }

type fieldRun struct {
	shape  span   // of keyNumbers
	values uint32 // where its values start
}

type weight struct {
	value float64
	set   bool
}

type column[T comparable] []T

func (c column[T]) at(row int) (value T) {
	if row < len(c) {
		value = c[row]
	}
	return value
}

func (c *column[T]) set(row int, value T) {
	var zero T
	switch {
	case row < len(*c):
		(*c)[row] = value
	case value == zero:
	case row == len(*c):
		*c = append(*c, value)
	default:
		*c = append(append(*c, make([]T, row-len(*c))...), value)
	}
}

// A FieldKey is a field without its value.
type FieldKey struct {
	Name string
	Kind Kind
}

// A Value is a field's value in a batch: a number, or a place in its text.
type Value uint64

// NumberValue returns the value of a number or a time.
func NumberValue(x float64) Value { return Value(math.Float64bits(x)) }

// Number reads the value of a number or a time.
func (v Value) Number() float64 { return math.Float64frombits(uint64(v)) }

// Place returns where in AllText the value of a field of a kind that holds text lies.
func (v Value) Place() (start, size int) { return int(v.span().start), v.span().size() }

func (v Value) span() span  { return span{uint32(v), uint32(v >> 32)} }
func (s span) value() Value { return Value(s.start) | Value(s.end)<<32 }

// A Shape identifies a list of field keys within one batch. Rows with the same
// Shape have the same keys in the same order, so what depends only on those need
// not be worked out again. The zero Shape has no keys.
type Shape struct{ keys span }

// Len returns the number of rows.
func (b *Batch) Len() int { return b.rows }

func (b *Batch) view(s span) string {
	text := b.text[s.start:s.end]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// Text returns a row's own text.
func (b *Batch) Text(row int) string { return b.view(b.texts.at(row)) }

// ID returns a row's id.
func (b *Batch) ID(row int) string { return b.view(b.ids.at(row)) }

// User returns a row's user.
func (b *Batch) User(row int) string { return b.view(b.users.at(row)) }

// Mail returns a row's undecoded message, or nil.
func (b *Batch) Mail(row int) []byte { return stretch(b.text, b.mails.at(row)) }

// Vector returns a row's dense features, or nil.
func (b *Batch) Vector(row int) []float32 { return stretch(b.components, b.vectors.at(row)) }

// Weight returns a row's weight, which is 1 unless it was set.
func (b *Batch) Weight(row int) (value float64, set bool) {
	if w := b.weights.at(row); w.set {
		return w.value, true
	}
	return 1, false
}

// Correction reports whether a row overrules the model.
func (b *Batch) Correction(row int) bool { return b.corrections.at(row) }

// Labels returns a row's labels, as indexes into LabelNames.
func (b *Batch) Labels(row int) []uint32 { return stretch(b.labelNumbers, b.labels.at(row)) }

// LabelNames lists the batch's labels. It may hold some that no row has.
func (b *Batch) LabelNames() []string { return b.labelNames.list }

// Fields returns a row's fields in their order: for each, an index into
// FieldKeys and a value.
func (b *Batch) Fields(row int) (keys []uint32, values []Value) {
	run := b.fields.at(row)
	keys = b.keyNumbers[run.shape.start:run.shape.end:run.shape.end]
	return keys, b.values[run.values:][:len(keys):len(keys)]
}

// HasKind reports whether any row may have a field of one of these kinds.
func (b *Batch) HasKind(kinds ...Kind) bool {
	return slices.ContainsFunc(b.FieldKeys(), func(key FieldKey) bool { return slices.Contains(kinds, key.Kind) })
}

// Shape returns the identity of a row's list of field keys.
func (b *Batch) Shape(row int) Shape { return Shape{b.fields.at(row).shape} }

// Alike returns the values of a row with fields, and of those after it that have its Shape and no text, if
// they lie together. It stops before the row to.
func (b *Batch) Alike(row, to int) []Value {
	runs := b.fields[:min(to, len(b.fields))]
	shape, start := runs[row].shape, runs[row].values
	end := start + uint32(shape.size())
	for row++; row < len(runs) && runs[row].shape == shape && runs[row].values == end && b.texts.at(row).size() == 0; row++ {
		end += uint32(shape.size())
	}
	return b.values[start:end:end]
}

// FieldKeys lists the batch's fields. It may hold some that no row has.
func (b *Batch) FieldKeys() []FieldKey { return b.keys.list }

// TextOf reads the value of a field of a kind that holds text.
func (b *Batch) TextOf(v Value) string { return b.view(v.span()) }

// AllText returns the buffer that all text lies in, for reading short values a word at a time.
func (b *Batch) AllText() []byte { return b.text }

// Field puts one of the pairs that Fields returns together.
func (b *Batch) Field(key uint32, v Value) Field {
	k := b.keys.list[key]
	if k.Kind.HoldsNumber() {
		return Field{Name: k.Name, Kind: k.Kind, Number: v.Number()}
	}
	return Field{Name: k.Name, Kind: k.Kind, Text: b.TextOf(v)}
}

// HasMail reports whether any row may hold an undecoded message.
func (b *Batch) HasMail() bool { return len(b.mails) > 0 }

// OnlyText reports that no row has anything but an id, text and labels.
func (b *Batch) OnlyText() bool {
	return len(b.users)|len(b.mails)|len(b.vectors)|len(b.fields)|len(b.weights)|len(b.corrections) == 0
}

// Ordinary reports that a row has no user, vector or weight of its own, and is no correction.
func (b *Batch) Ordinary(row int) bool {
	return len(b.users)|len(b.vectors)|len(b.weights)|len(b.corrections) == 0 || b.ordinary(row)
}

func (b *Batch) ordinary(row int) bool {
	weight, _ := b.Weight(row)
	return weight == 1 && b.User(row) == "" && b.Vector(row) == nil && !b.Correction(row)
}

// TextBytes returns the size of a row's text and its fields' texts together.
func (b *Batch) TextBytes(row int) int {
	size := b.texts.at(row).size()
	keys, values := b.Fields(row)
	for i, key := range keys {
		if b.keys.list[key].Kind.HoldsText() {
			size += values[i].span().size()
		}
	}
	return size
}

// Size returns about how many bytes of memory the rows take.
func (b *Batch) Size() int {
	spans := len(b.texts) + len(b.ids) + len(b.users) + len(b.mails) + len(b.vectors) + len(b.labels)
	words := len(b.components) + len(b.labelNumbers) + len(b.keyNumbers) + 3*len(b.fields) + 4*len(b.weights)
	return len(b.text) + 8*(spans+len(b.values)) + 4*words + len(b.corrections) + b.labelNames.bytes + b.keys.bytes
}

// Expect starts fetching the columns of a few rows, which another core may have written.
func (b *Batch) Expect(from, to int) {
	b.texts.expect(from, to)
	b.fields.expect(from, to)
	b.labels.expect(from, to)
	// Rows mostly have one label each.
	column[uint32](b.labelNumbers).expect(from, to)
}

func (c column[T]) expect(from, to int) {
	if to <= len(c) {
		memory.FetchAll(c[from:to])
	}
}

func stretch[T any](buffer []T, s span) []T {
	if s.start == s.end {
		return nil
	}
	return buffer[s.start:s.end:s.end]
}
