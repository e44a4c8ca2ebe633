package server

import (
	"context"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sluice/sluice/internal/wire"
)

const (
	// A small request is handled at once on the goroutine that received it: a
	// hand-off would cost more than a second core could gain.
	smallBytes = 4 << 10
	// elementBytes is about what an item, field or label takes once decoded,
	// though it may have been two bytes on the wire.
	elementBytes = 256
	// Larger requests have their elements counted before they are decoded.
	uncountedBytes = 256 << 10
)

// A request is a received message, with the memory that is held for it.
type request struct {
	call    *call
	frame   wire.Frame
	charged int64
	turn    int64
}

func (c *call) take(frame wire.Frame) request { return request{call: c, frame: frame} }

// admit refuses a request that would not fit in memory once decoded.
func (r *request) admit(message protoreflect.MessageDescriptor) error {
	if len(r.frame.Data) <= uncountedBytes {
		return nil
	}
	most := r.call.server.memory.mostElements
	elements := wire.CountElements(message, r.frame.Data, most+1)
	if elements > most {
		return wire.TooLarge("the request has more than %d items, fields and labels, which is all that this server's memory allows; split it", most)
	}
	r.reserve(elements * elementBytes)
	return nil
}

// reserve raises the memory that is charged for the request, beyond its frame.
func (r *request) reserve(bytes int) {
	if more := int64(bytes) - r.charged; more > 0 {
		r.charged += more
		r.call.account.charge(more)
	}
}

// awaitTurn waits until few enough large requests are being worked on. Hashing
// takes many times a text's size, and more at once would be no faster.
func (r *request) awaitTurn(ctx context.Context) error {
	size := int64(len(r.frame.Data))
	if size <= smallBytes {
		return nil
	}
	memory := r.call.server.memory
	turn := min(size, memory.workBytes)
	if err := memory.work(size).Acquire(ctx, turn); err != nil {
		return err
	}
	r.turn = turn
	return nil
}

// release frees all that the request holds. It may be called more than once.
func (r *request) release() {
	if r.call == nil {
		return
	}
	if r.turn > 0 {
		r.call.server.memory.work(int64(len(r.frame.Data))).Release(r.turn)
	}
	r.call.account.charge(-r.charged)
	r.call.account.consumed(len(r.frame.Data))
	r.frame.Release()
	*r = request{}
}
