// Package wire carries Sluice's values over gRPC: conversions to and from
// protobuf, errors to and from statuses, and the codec of the hot path.
package wire

import (
	"fmt"
	"math/bits"
	"sync"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// MaxItems is the most items in a request that a server takes by default.
const MaxItems = 1 << 16

// BlockRows is how many rows the Go client packs at most, and a server scores in one run.
const BlockRows = 2048

// ChunkBytes is the size of the pieces in which a model's file travels.
const ChunkBytes = 60 << 10

// A Frame is a message in its encoded form. Sending and receiving frames lets
// the caller choose when, and on which goroutine, to encode and decode.
type Frame struct {
	Data   []byte
	pooled *[]byte
}

// NewFrame returns an empty frame with room for size bytes. Sending it gives its memory away.
func NewFrame(size int) Frame {
	buffer := buffers.Get(size)
	return Frame{Data: (*buffer)[:0], pooled: buffer}
}

// Reserve makes room for size bytes in all, with recycled memory.
func (f *Frame) Reserve(size int) {
	if size > cap(f.Data) {
		larger := NewFrame(size)
		larger.Data = append(larger.Data, f.Data...)
		f.Release()
		*f = larger
	}
}

// Release recycles the frame's memory. Nothing may refer to it afterwards.
func (f *Frame) Release() {
	if f.pooled != nil {
		*f.pooled = f.Data
		buffers.Put(f.pooled)
	}
	*f = Frame{}
}

// Codec is gRPC's protobuf codec, which also takes a *Frame for any message.
// It is set on each server and connection, since registering it would change
// gRPC for every other package in the program.
type Codec struct{}

// Name implements encoding.CodecV2.
func (Codec) Name() string { return "proto" }

// Marshal implements encoding.CodecV2. The transport keeps the result after Send has
// returned, so it takes a frame's memory over if that is the pool's, and otherwise copies it.
func (Codec) Marshal(v any) (mem.BufferSlice, error) {
	switch m := v.(type) {
	case *Frame:
		if m.pooled == nil || mem.IsBelowBufferPoolingThreshold(cap(m.Data)) {
			return mem.BufferSlice{mem.Copy(m.Data, &buffers)}, nil
		}
		given := m.pooled
		*given, m.pooled = m.Data, nil
		return mem.BufferSlice{mem.NewBuffer(given, &buffers)}, nil
	case proto.Message:
		data, err := proto.Marshal(m)
		return mem.BufferSlice{mem.SliceBuffer(data)}, err
	}
	return nil, fmt.Errorf("%T is not a protobuf message", v)
}

// Unmarshal implements encoding.CodecV2.
func (Codec) Unmarshal(data mem.BufferSlice, v any) error {
	size := data.Len()
	frame := NewFrame(size)
	frame.Data = frame.Data[:size]
	data.CopyTo(frame.Data)
	if target, ok := v.(*Frame); ok {
		*target = frame
		return nil
	}
	defer frame.Release()
	if m, ok := v.(proto.Message); ok {
		return proto.Unmarshal(frame.Data, m)
	}
	return fmt.Errorf("%T is not a protobuf message", v)
}

const (
	smallestClass = 8  // 256 bytes
	largestClass  = 22 // 4 MiB; larger buffers are too rare to keep
)

// A bufferPool recycles buffers by powers of two. gRPC's own pool would clear
// a whole megabyte for a batch of 40 kB.
type bufferPool [largestClass + 1]sync.Pool

var buffers bufferPool

// Buffers is for gRPC's transport, which writes each buffer before it reads it.
var Buffers mem.BufferPool = &buffers

func (p *bufferPool) Get(size int) *[]byte {
	class := max(bits.Len(uint(max(size, 1)-1)), smallestClass)
	if class > largestClass {
		return new(make([]byte, size))
	}
	if buffer, ok := p[class].Get().(*[]byte); ok {
		*buffer = (*buffer)[:size]
		return buffer
	}
	return new(make([]byte, size, 1<<class))
}

func (p *bufferPool) Put(buffer *[]byte) {
	if class := bits.Len(uint(cap(*buffer))) - 1; class >= smallestClass && class <= largestClass {
		p[class].Put(buffer)
	}
}
