package shuffle

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/packed"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/internal/input/reading"
)

// A record is one row in one piece, so that to move it takes a single copy, where a batch's
// columns would take one each. It never leaves the process. The notation is that of a batch's encoding.
//
//	record = key:u64 size:u32 textSize:u32 line:u64 text file:n [label:name] extras?
//	       | key:u64 size:u32 start:u32 extentSize:u32 line:u32 sum:u32
//	extras = id:string user:string mail:string [f32] correction:u8 (0 | 1 weight:f64) keys:name value...
//	name   = number+1:n | 0 string
type record []byte

const headerBytes, extentRecordBytes = 24, 28

func (r record) key() uint64       { return binary.LittleEndian.Uint64(r) }
func (r record) setKey(key uint64) { binary.LittleEndian.PutUint64(r, key) }

func (r record) extent() reading.Extent {
	le := binary.LittleEndian
	return reading.Extent{Start: le.Uint32(r[12:]), Size: le.Uint32(r[16:]), Line: le.Uint32(r[20:]), Sum: le.Uint32(r[24:])}
}

// firstRecord returns nil unless data starts with a whole record.
func firstRecord(data []byte) record {
	if len(data) >= headerBytes {
		if size := int(binary.LittleEndian.Uint32(data[8:])); size <= len(data) {
			return data[:size]
		}
	}
	return nil
}

// names numbers the labels, and the lists of field keys, that records refer to. Past its
// limit, a record spells out a new name itself.
type names struct {
	list    []string
	numbers map[string]uint32
	bytes   int
}

const maxNameBytes = 1 << 20

// A name has a number, counted from 1, or else only its text.
type name struct {
	number uint32
	text   string
}

func (n *names) of(text string) name {
	const perName = 64
	number := n.numbers[text]
	if number == 0 && n.bytes < maxNameBytes {
		n.list, n.bytes = append(n.list, strings.Clone(text)), n.bytes+perName+len(text)
		number = uint32(len(n.list))
		n.numbers[n.list[number-1]] = number
	}
	return name{number, text}
}

func (n name) appendTo(dst []byte) []byte {
	if dst = packed.AppendCount(dst, int(n.number)); n.number == 0 {
		return packed.AppendString(dst, n.text)
	}
	return dst
}

func (n *names) read(r *packed.Reader) name {
	if number := r.Varint(); number > 0 {
		return name{uint32(number), n.list[number-1]}
	}
	return name{0, r.Text()}
}

// A packer makes records of one batch's rows after another's.
type packer struct {
	*names
	rows   *reading.Batch
	labels []name
	shape  document.Shape
	keys   name // of that shape

	spelled, record []byte
}

func (p *packer) start(rows *reading.Batch) {
	p.rows, p.labels, p.shape, p.keys = rows, p.labels[:0], document.Shape{}, p.of("")
	for _, label := range rows.LabelNames() {
		p.labels = append(p.labels, p.of(label))
	}
}

// pack returns a record that is valid until the next.
func (p *packer) pack(row int) record {
	b, key := p.rows, p.rows.Keys[row]
	if len(b.Extents) > 0 {
		e, le := &b.Extents[row], binary.LittleEndian
		p.record = le.AppendUint32(le.AppendUint64(p.record[:0], key), extentRecordBytes)
		p.record = le.AppendUint32(le.AppendUint32(le.AppendUint32(le.AppendUint32(p.record, e.Start), e.Size), e.Line), e.Sum)
		return p.record
	}
	text, labels, origin := b.Text(row), b.Labels(row), b.Origins[row]
	r := append(scratch.Resize(p.record, headerBytes), text...)
	r = packed.AppendCount(packed.AppendCount(r, origin.File), len(labels))
	for _, label := range labels {
		r = p.labels[label].appendTo(r)
	}
	if !b.OnlyText() || b.ID(row) != "" {
		r = p.appendExtras(r, row)
	}
	header := r[:headerBytes]
	binary.LittleEndian.PutUint64(header, key)
	binary.LittleEndian.PutUint32(header[8:], uint32(len(r)))
	binary.LittleEndian.PutUint32(header[12:], uint32(len(text)))
	binary.LittleEndian.PutUint64(header[16:], uint64(origin.Line))
	p.record = r
	return r
}

func (p *packer) appendExtras(r []byte, row int) []byte {
	b := p.rows
	r = packed.AppendString(packed.AppendString(packed.AppendString(r, b.ID(row)), b.User(row)), reading.View(b.Mail(row)))
	r = packed.AppendCount(r, len(b.Vector(row)))
	for _, x := range b.Vector(row) {
		r = binary.LittleEndian.AppendUint32(r, math.Float32bits(x))
	}
	weight, weighted := b.Weight(row)
	if r = append(r, byte(branchless.One(b.Correction(row))), byte(branchless.One(weighted))); weighted {
		r = binary.LittleEndian.AppendUint64(r, math.Float64bits(weight))
	}
	known := b.FieldKeys()
	keys, values := b.Fields(row)
	if b.Shape(row) != p.shape {
		p.spelled = p.spelled[:0]
		for _, key := range keys {
			p.spelled = append(packed.AppendString(p.spelled, known[key].Name), byte(known[key].Kind))
		}
		p.shape, p.keys = b.Shape(row), p.of(reading.View(p.spelled))
	}
	r = p.keys.appendTo(r)
	for i, value := range values {
		if known[keys[i]].Kind.HoldsNumber() {
			r = binary.LittleEndian.AppendUint64(r, uint64(value))
		} else {
			r = packed.AppendString(r, b.TextOf(value))
		}
	}
	return r
}

// An unpacker makes batches of records.
type unpacker struct {
	*names
	rows *reading.Batch
	// These have the batch's numbers for a name's label or keys.
	labels scratch.Cache[uint32]
	keys   scratch.Cache[[]uint32]

	numbers, keyNumbers []uint32
	vector              []float32
	values              []document.Value
}

// unpack fills an empty batch with records, whose memory it borrows.
func (u *unpacker) unpack(b *reading.Batch, records []byte) {
	b.Borrow(records)
	u.rows, u.keyNumbers = b, u.keyNumbers[:0]
	u.labels.Reset(len(u.list) + 1)
	u.keys.Reset(len(u.list) + 1)
	for len(records) > 0 {
		this := firstRecord(records)
		records = records[len(this):]
		row, textEnd := b.AddRow(), headerBytes+binary.LittleEndian.Uint32(this[12:])
		b.SetText(row, reading.View(this[headerBytes:textEnd]))
		r := packed.NewReader(this[textEnd:])
		b.Origins = append(b.Origins, reading.Origin{File: int(r.Varint()), Line: int(binary.LittleEndian.Uint64(this[16:]))})
		u.numbers = u.numbers[:0]
		for range r.Varint() {
			u.numbers = append(u.numbers, u.label(u.read(&r)))
		}
		if b.SetLabelNumbers(row, u.numbers); len(r.Rest()) > 0 {
			u.setExtras(row, &r)
		}
	}
}

func (u *unpacker) label(n name) uint32 {
	number, known := u.labels.Get(n.number)
	if !known || n.number == 0 {
		number = u.rows.LabelNumber(n.text)
		u.labels.Put(n.number, number)
	}
	return number
}

func (u *unpacker) fieldKeys(n name) []uint32 {
	keys, known := u.keys.Get(n.number)
	if !known || n.number == 0 {
		start := len(u.keyNumbers)
		for r := packed.NewReader(reading.BytesOf(n.text)); len(r.Rest()) > 0; {
			u.keyNumbers = append(u.keyNumbers, u.rows.KeyNumber(document.FieldKey{Name: r.Text(), Kind: document.Kind(r.Byte())}))
		}
		keys = u.keyNumbers[start:]
		u.keys.Put(n.number, keys)
	}
	return keys
}

func (u *unpacker) setExtras(row int, r *packed.Reader) {
	b := u.rows
	b.SetID(row, r.Text())
	b.SetUser(row, r.Text())
	b.SetMail(row, reading.BytesOf(r.Text()))
	u.vector = u.vector[:0]
	for range r.Varint() {
		u.vector = append(u.vector, math.Float32frombits(r.Uint32()))
	}
	b.SetVector(row, u.vector)
	if b.SetCorrection(row, r.Byte() == 1); r.Byte() == 1 {
		b.SetWeight(row, math.Float64frombits(r.Uint64()))
	}
	keys := u.fieldKeys(u.read(r))
	known, values := b.FieldKeys(), scratch.Resize(u.values, len(keys))
	for i, key := range keys {
		if known[key].Kind.HoldsNumber() {
			values[i] = document.Value(r.Uint64())
		} else {
			values[i] = b.TextValue(r.Text())
		}
	}
	u.values = values
	b.SetValues(row, keys, values)
}
