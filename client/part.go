package client

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/wire"
)

// The size at which calls are cut into parts, and up to which parts are joined
// into requests: large enough to hide a message's cost, small enough to pipeline.
const (
	partBytes = 128 << 10
	partItems = 1024
)

// leastWeight is what a part costs before it holds anything.
const leastWeight = 2 << 10

// A part is a run of one call's items, encoded. It owns its bytes, so the caller
// may leave, and its items can be sent again in any other cut.
type part struct {
	encoder wire.Encoder
	data    []byte
	ends    []int // where each item ends in data
	last    bool  // of its call
	weight  int64 // roughly its memory, answers included

	// The lane's lock guards these until done is signalled.
	lane      *lane
	sent      int // items on the present stream, or answered
	answered  int
	started   bool // it has been sent, so it holds sequence numbers
	doubtful  bool // a stream broke while it was in flight
	oversized map[int]oversized
	result    document.Receipt // scoring uses Predictions and Revision
	err       error
	done      chan struct{}
}

// An oversized item is one that no request can hold.
type oversized struct {
	id  string
	err *document.Error
}

var parts = sync.Pool{New: func() any { return &part{done: make(chan struct{}, 1)} }}

type appendFunc[T any] func(*wire.Encoder, []byte, *T) []byte

// cut encodes the first of items into a part, and returns the rest.
func cut[T any](items []T, appendItem appendFunc[T]) (*part, []T) {
	p := parts.Get().(*part)
	n := 0
	for ; n < len(items) && n < partItems && len(p.data) < partBytes; n++ {
		p.data = appendItem(&p.encoder, p.data, &items[n])
		p.ends = append(p.ends, len(p.data))
	}
	p.last = n == len(items)
	p.weight = int64(min(len(p.data)+128*n+leastWeight, backlogBytes))
	return p, items[n:]
}

func (p *part) start(item int) int {
	if item == 0 {
		return 0
	}
	return p.ends[item-1]
}

// collect waits for the part's answer, adds it to total and recycles the part.
// If ctx ends first, the part and those behind it are abandoned.
func (p *part) collect(ctx context.Context, total *document.Receipt, behind ...*part) error {
	select {
	case <-p.done:
	case <-ctx.Done():
		return p.lane.abandon(ctx, append([]*part{p}, behind...)...)
	}
	if p.err != nil {
		return p.err
	}
	for item, o := range p.oversized {
		if len(p.result.Predictions) > 0 {
			p.result.Predictions[item] = document.Prediction{ID: o.id, Err: o.err}
		}
		if p.lane.learn {
			reject(&p.result, item, o.err)
		}
	}
	addRange(total, &p.result, 0, len(p.ends))
	p.recycle()
	return nil
}

// reject gives a stand-in its item's reason. One that was sent twice comes back as
// a duplicate, though it was never learned.
func reject(r *document.Receipt, item int, err *document.Error) {
	at, listed := slices.BinarySearchFunc(r.Rejected, item, func(r document.Rejection, item int) int { return r.Index - item })
	if !listed {
		r.Rejected = slices.Insert(r.Rejected, at, document.Rejection{Index: item})
		r.Duplicates--
	}
	r.Rejected[at].Err = err
}

func (p *part) recycle() {
	if cap(p.data) > 4*partBytes {
		return
	}
	clear(p.result.Predictions)
	p.data, p.ends, p.result = p.data[:0], p.ends[:0], document.Receipt{Predictions: p.result.Predictions[:0]}
	p.lane, p.oversized, p.sent, p.answered, p.started, p.doubtful = nil, nil, 0, 0, false, false
	parts.Put(p)
}

// addRange appends to total what r says of its items from start up to end.
func addRange(total, r *document.Receipt, start, end int) {
	shift := total.Learned + total.Duplicates + len(total.Rejected) - start
	duplicates := min(max(r.Duplicates-start, 0), end-start)
	total.Duplicates += duplicates
	total.Learned += end - start - duplicates
	for _, rejection := range r.Rejected {
		if start <= rejection.Index && rejection.Index < end {
			total.Rejected = append(total.Rejected, document.Rejection{Index: rejection.Index + shift, Err: rejection.Err})
			total.Learned--
		}
	}
	if len(r.Predictions) > 0 {
		total.Predictions = append(total.Predictions, r.Predictions[start:end]...)
	}
	total.Created = total.Created || r.Created && start == 0
	total.Revision = max(total.Revision, r.Revision)
}

// refused is an example that every model rejects.
var refused = document.Example{Weight: new(math.NaN())}

// replaceOversized puts a small stand-in where the first unanswered item is. The
// item thus keeps its place and its sequence number. It reports false if even
// the stand-in was too large.
func (p *part) replaceOversized(learn bool, cause error) bool {
	item := p.answered
	if _, again := p.oversized[item]; again {
		return false
	}
	start, end := p.start(item), p.ends[item]
	o := oversized{err: tooLarge(cause)}
	var standIn []byte
	if learn {
		standIn = p.encoder.AppendExample(nil, &refused)
		if request, err := wire.DecodeLearnRequest(p.data[start:end]); err == nil {
			o.id = strings.Clone(request.Batch[0].ID)
		}
	} else {
		standIn = p.encoder.AppendDocument(nil, &refused.Document)
		if request, err := wire.DecodeScoreRequest(p.data[start:end]); err == nil {
			o.id = strings.Clone(request.Batch[0].ID)
		}
	}
	p.data = slices.Replace(p.data, start, end, standIn...)
	for i := item; i < len(p.ends); i++ {
		p.ends[i] += len(standIn) - (end - start)
	}
	if p.oversized == nil {
		p.oversized = map[int]oversized{}
	}
	p.oversized[item] = o
	return true
}

func tooLarge(cause error) *document.Error {
	return document.Errorf(document.Limit, "this item alone is too large for the server's --max-request-bytes or --max-memory; shorten it (%v)", cause)
}
