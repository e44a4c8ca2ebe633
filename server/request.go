package server

import (
	"context"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sluice/sluice/document"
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

// About how many bytes a byte of text takes, at worst: as features, while it is
// hashed, and while it is explained.
const (
	featureWork = 8
	hashWork    = 24
	explainWork = 128
)

// trivialWork needs no turn.
const trivialWork = smallBytes * hashWork

// A request is a received message, with the memory that is held for it.
type request struct {
	call    *call
	frame   wire.Frame
	charged int64
	queue   *workQueue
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

// work is the memory for handling the longest text that the request can hold.
func (r *request) work(perByte int) int64 {
	return int64(min(len(r.frame.Data), r.call.server.limits.TextBytes)) * int64(perByte)
}

// awaitWork waits for a turn with so many bytes of working memory, in place of
// any smaller one. More work at once would be no faster anyway.
func (r *request) awaitWork(ctx context.Context, bytes int64) error {
	if bytes <= trivialWork {
		return nil
	}
	queue := r.call.server.memory.queueFor(bytes)
	if bytes = min(bytes, queue.size); queue == r.queue && bytes <= r.turn {
		return nil
	}
	r.endTurn()
	if err := queue.Acquire(ctx, bytes); err != nil {
		return err
	}
	r.queue, r.turn = queue, bytes
	return nil
}

func (r *request) endTurn() {
	if r.queue != nil {
		r.queue.Release(r.turn)
		r.queue = nil
	}
}

// release frees all that the request holds. It may be called more than once.
func (r *request) release() {
	if r.call == nil {
		return
	}
	r.endTurn()
	r.call.account.charge(-r.charged)
	r.call.account.consumed(len(r.frame.Data))
	r.frame.Release()
	*r = request{}
}

// textBytes is about how much text a document gives to hash, given the limit on it.
func textBytes(doc *document.Document, limit int) int {
	size := len(doc.Text)
	for i := range doc.Fields {
		size += len(doc.Fields[i].Text)
	}
	if size > limit {
		return 0 // it will be refused
	}
	return min(size+len(doc.Mail), limit)
}
