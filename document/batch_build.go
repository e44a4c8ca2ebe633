package document

import (
	"slices"
	"unsafe"
)

// Reset empties the batch and keeps its memory. It gives a borrowed buffer back.
func (b *Batch) Reset() {
	if !b.borrowed {
		b.own = b.text
	}
	b.rows, b.text, b.borrowed, b.lastShape = 0, b.own[:0], false, span{}
	b.texts, b.ids, b.users, b.mails = b.texts[:0], b.ids[:0], b.users[:0], b.mails[:0]
	b.vectors, b.labels, b.fields, b.weights, b.corrections = b.vectors[:0], b.labels[:0], b.fields[:0], b.weights[:0], b.corrections[:0]
	b.components, b.labelNumbers, b.keyNumbers, b.values = b.components[:0], b.labelNumbers[:0], b.keyNumbers[:0], b.values[:0]
	b.names, b.encodedFields = b.names[:0], nil
	b.labelNames.reset()
	b.keys.reset()
}

// Borrow resets the batch and makes buffer its text, so that strings which lie
// inside buffer are not copied. Others are appended, into buffer's spare capacity
// while that lasts. buffer must stay unchanged until the next Reset.
func (b *Batch) Borrow(buffer []byte) {
	b.Reset()
	checkTextSize(len(buffer))
	b.text, b.borrowed = buffer, true
}

func checkTextSize(size int) {
	if uint64(size) > MaxBatchBytes {
		panic("document: a Batch holds at most 4 GiB of text")
	}
}

// keep returns where s lies in the batch's text, and copies it there if need be.
func (b *Batch) keep(s string) span {
	if s == "" {
		return span{}
	}
	offset, held := b.holds(s)
	if !held {
		checkTextSize(len(b.text) + len(s))
		offset, b.text = uint32(len(b.text)), append(b.text, s...)
	}
	return span{offset, offset + uint32(len(s))}
}

// holds reports whether s lies in the batch's text, and where.
func (b *Batch) holds(s string) (offset uint32, held bool) {
	at, size := uintptr(unsafe.Pointer(unsafe.StringData(s)))-uintptr(unsafe.Pointer(unsafe.SliceData(b.text))), uintptr(len(b.text))
	return uint32(at), at < size && uintptr(len(s)) <= size-at
}

// keepName copies a name apart from the text, so that a borrowed buffer need not grow for it.
func (b *Batch) keepName(name string) string {
	b.names = append(b.names, name...)
	return unsafe.String(unsafe.SliceData(b.names[len(b.names)-len(name):]), len(name))
}

// AddRow appends an empty row, and returns its index. The setters work on any row, in any order.
func (b *Batch) AddRow() int {
	b.rows++
	return b.rows - 1
}

// SetText sets a row's own text.
func (b *Batch) SetText(row int, text string) { b.texts.set(row, b.keep(text)) }

// SetID sets a row's id.
func (b *Batch) SetID(row int, id string) { b.ids.set(row, b.keep(id)) }

// SetUser sets a row's user.
func (b *Batch) SetUser(row int, user string) { b.users.set(row, b.keep(user)) }

// SetMail sets a row's undecoded message.
func (b *Batch) SetMail(row int, message []byte) {
	b.mails.set(row, b.keep(unsafe.String(unsafe.SliceData(message), len(message))))
}

// SetVector copies a row's dense features.
func (b *Batch) SetVector(row int, vector []float32) {
	b.vectors.set(row, extend(&b.components, vector))
}

// SetWeight sets how much a row counts.
func (b *Batch) SetWeight(row int, value float64) { b.weights.set(row, weight{value, true}) }

// SetCorrection says whether a row overrules the model.
func (b *Batch) SetCorrection(row int, correction bool) { b.corrections.set(row, correction) }

// SetLabels sets a row's labels.
func (b *Batch) SetLabels(row int, labels ...string) {
	start := len(b.labelNumbers)
	for _, label := range labels {
		b.labelNumbers = append(b.labelNumbers, b.LabelNumber(label))
	}
	b.labels.set(row, spanFrom(start, len(b.labelNumbers)))
}

// SetLabelNumbers is SetLabels for results of LabelNumber.
func (b *Batch) SetLabelNumbers(row int, numbers []uint32) {
	start := len(b.labelNumbers)
	b.labelNumbers = append(b.labelNumbers, numbers...)
	b.labels.set(row, spanFrom(start, len(b.labelNumbers)))
}

// LabelNumber returns a label's index in LabelNames, and adds it there if it is new.
func (b *Batch) LabelNumber(label string) uint32 {
	number, known := b.labelNames.find(label)
	if !known {
		number = b.labelNames.add(b.keepName(label), len(label))
	}
	return number
}

// RenameLabel gives another name to the label at an index of LabelNames.
func (b *Batch) RenameLabel(number uint32, name string) { b.labelNames.rename(number, name) }

// KeyNumber returns a field's index in FieldKeys, and adds it there if it is new.
// A reader asks once for each batch and column.
func (b *Batch) KeyNumber(key FieldKey) uint32 {
	number, known := b.keys.find(key)
	if !known {
		number = b.keys.add(FieldKey{b.keepName(key.Name), key.Kind}, len(key.Name))
	}
	return number
}

// TextValue returns the value of a field of a kind that holds text.
func (b *Batch) TextValue(text string) Value { return b.keep(text).value() }

// TextValueAt is TextValue for a stretch of the borrowed buffer.
func TextValueAt(start, end uint32) Value { return span{start, end}.value() }

// AddEvents appends rows that all have the same fields, as SetValues takes them: values
// holds one row after another. labels is nil, or has a result of LabelNumber for each row.
func (b *Batch) AddEvents(keys []uint32, values []Value, labels []uint32) {
	rows := len(values) / len(keys)
	if rows == 0 {
		return
	}
	first, at := b.rows, len(b.values)
	b.rows, b.values = first+rows, append(b.values, values...)
	b.setShape(first, keys, at)
	b.fields = slices.Grow(b.fields, rows-1)[:first+rows]
	for i, runs := 1, b.fields[first:]; i < len(runs); i++ {
		runs[i] = fieldRun{runs[0].shape, uint32(at + i*len(keys))}
	}
	if start := extend(&b.labelNumbers, labels).start; labels != nil {
		b.labels.set(first, span{start, start + 1})
		b.labels = slices.Grow(b.labels, rows-1)[:first+rows]
		for i, spans := 1, b.labels[first:]; i < len(spans); i++ {
			spans[i] = span{start + uint32(i), start + uint32(i) + 1}
		}
	}
}

// SetValues sets a row's fields from the results of KeyNumber, and as many of
// TextValue or NumberValue.
func (b *Batch) SetValues(row int, keys []uint32, values []Value) {
	b.setShape(row, keys, len(b.values))
	b.values = append(b.values, values[:len(keys)]...)
}

// SetFields sets a row's fields.
func (b *Batch) SetFields(row int, fields []Field) {
	keys, start, usual := b.scratch[:0], len(b.values), stretch(b.keyNumbers, b.lastShape)
	for i := range fields {
		f := &fields[i]
		if key := (FieldKey{f.Name, f.Kind}); i < len(usual) && b.keys.list[usual[i]] == key {
			keys = append(keys, usual[i])
		} else {
			keys = append(keys, b.KeyNumber(key))
		}
		if f.Kind.HoldsNumber() {
			b.values = append(b.values, NumberValue(f.Number))
		} else {
			b.values = append(b.values, b.TextValue(f.Text))
		}
	}
	b.scratch = keys
	b.setShape(row, keys, start)
}

func (b *Batch) setShape(row int, keys []uint32, values int) {
	b.encodedFields = nil
	if len(keys) == 0 {
		b.fields.set(row, fieldRun{})
		return
	}
	if !sameNumbers(keys, stretch(b.keyNumbers, b.lastShape)) {
		b.lastShape = extend(&b.keyNumbers, keys)
	}
	b.fields.set(row, fieldRun{b.lastShape, uint32(values)})
}

// sameNumbers compares as bytes, which takes a few instructions for a whole row.
func sameNumbers(a, b []uint32) bool {
	bytes := func(s []uint32) string { return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), 4*len(s)) }
	return bytes(a) == bytes(b)
}

// Blank empties a row, but for its id. It then holds the place of one that was refused.
func (b *Batch) Blank(row int) {
	for _, c := range [...]*column[span]{&b.texts, &b.users, &b.mails, &b.vectors, &b.labels} {
		c.set(row, span{})
	}
	b.setShape(row, nil, 0)
	b.weights.set(row, weight{})
	b.corrections.set(row, false)
}

// Truncate drops the rows from the n-th on.
func (b *Batch) Truncate(n int) {
	b.rows = min(b.rows, n)
	for _, c := range [...]*column[span]{&b.texts, &b.ids, &b.users, &b.mails, &b.vectors, &b.labels} {
		c.truncate(n)
	}
	b.fields.truncate(n)
	b.encodedFields = nil
	b.weights.truncate(n)
	b.corrections.truncate(n)
}

func (c *column[T]) truncate(n int) { *c = (*c)[:min(len(*c), n)] }

// Grow makes room for more rows and text.
func (b *Batch) Grow(rows, textBytes int) {
	b.text, b.texts = slices.Grow(b.text, textBytes), slices.Grow(b.texts, rows)
}

// GrowVectors makes room for more rows that have a vector of so many dimensions.
func (b *Batch) GrowVectors(rows, dimensions int) {
	b.components, b.vectors = slices.Grow(b.components, rows*dimensions), slices.Grow(b.vectors, rows)
}

// GrowEvents makes room for more rows that have a label and so many fields.
func (b *Batch) GrowEvents(rows, fields int) {
	b.values, b.fields = slices.Grow(b.values, rows*fields), slices.Grow(b.fields, rows)
	b.labels, b.labelNumbers = slices.Grow(b.labels, rows), slices.Grow(b.labelNumbers, rows)
}

// extend appends items to a buffer, and returns where they lie.
func extend[T any](buffer *[]T, items []T) span {
	*buffer = append(*buffer, items...)
	return spanFrom(len(*buffer)-len(items), len(*buffer))
}

func spanFrom(start, end int) span {
	if start == end {
		return span{}
	}
	return span{uint32(start), uint32(end)}
}
