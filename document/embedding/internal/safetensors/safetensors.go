// Package safetensors reads tensors from a .safetensors file:
//
//	uint64   the header's length, little-endian like all numbers
//	header   JSON: each tensor's type, shape and stretch of the data
//	data
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/base/memory"
)

const maxHeader = 16 << 20

// A Tensor has been checked to lie within its file.
type Tensor struct {
	Type    string `json:"dtype"`
	Shape   []int
	Offsets [2]int64 `json:"data_offsets"`
	data    *io.SectionReader
}

// Open lists the tensors of a file of so many bytes, by name.
func Open(file io.ReaderAt, size int64) (map[string]*Tensor, error) {
	var length uint64
	if err := binary.Read(io.NewSectionReader(file, 0, size), binary.LittleEndian, &length); err != nil || length > maxHeader {
		return nil, errors.New("it is no safetensors file; if it is a Git LFS pointer, run git lfs pull")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("its header is damaged (%w); fetch it again", err)
	}
	delete(header, "__metadata__")
	tensors, start := map[string]*Tensor{}, 8+int64(length)
	for name, description := range header {
		t := new(Tensor)
		if json.Unmarshal(description, t) != nil || t.Offsets[0] < 0 || t.Offsets[1] < t.Offsets[0] || t.Offsets[1] > size-start {
			return nil, errors.New("it is cut short or damaged; fetch it again")
		}
		t.data, tensors[name] = io.NewSectionReader(file, start+t.Offsets[0], t.Offsets[1]-t.Offsets[0]), t
	}
	return tensors, nil
}

var le = binary.LittleEndian

var types = map[string]struct {
	size   int
	decode func([]byte) float32
}{
	"F64":  {8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }},
	"F32":  {4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }},
	"F16":  {2, func(b []byte) float32 { return half(le.Uint16(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) }},
	"I64":  {8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }},
	"I32":  {4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }},
	"I8":   {1, func(b []byte) float32 { return float32(int8(b[0])) }},
}

// half widens a 16-bit float. Multiplying mends the exponent's bias, for subnormal numbers too.
func half(bits uint16) float32 {
	sign, rest := uint32(bits>>15)<<31, uint32(bits&0x7FFF)<<13
	if bits&0x7C00 == 0x7C00 {
		return math.Float32frombits(sign | rest | 0x7F800000)
	}
	return math.Float32frombits(sign|rest) * 0x1p112
}

// Floats returns the tensor's numbers, row after row.
func (t *Tensor) Floats() ([]float32, error) {
	kind, known := types[t.Type]
	if !known {
		return nil, fmt.Errorf("numbers of the type %q are not read; save them as float32 or float16", t.Type)
	}
	count := 1.0 // which cannot overflow
	for _, n := range t.Shape {
		count *= float64(max(n, 0))
	}
	if count*float64(kind.size) != float64(t.data.Size()) {
		return nil, fmt.Errorf("the shape %v does not fit %d bytes; fetch the file again", t.Shape, t.data.Size())
	}
	const run = 1 << 14
	values, data, r := memory.Table[float32](int(count)), make([]byte, run*kind.size), io.NewSectionReader(t.data, 0, t.data.Size())
	for part := range slices.Chunk(values, run) {
		if _, err := io.ReadFull(r, data[:len(part)*kind.size]); err != nil {
			return nil, err
		}
		for i := range part {
			part[i] = kind.decode(data[i*kind.size:])
		}
	}
	return values, nil
}
