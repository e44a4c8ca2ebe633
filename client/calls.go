package client

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/document"
)

// call sends one batch down a lane, and adds the answers to total.
func call[T any](ctx context.Context, l *lane, items []T, appendItem appendFunc[T], total *document.Receipt) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var room [4]*part
	pending := room[:0]
	var refusal error
	for len(items) > 0 && refusal == nil {
		var p *part
		p, items = cut(items, appendItem)
		if l.shared && !l.learn && p.last && len(pending) == 0 && l.tryExpress(ctx, p, total) {
			p.recycle()
			return nil
		}
		if refusal = l.enqueue(ctx, p); refusal == nil {
			pending = append(pending, p)
		}
	}
	for i, p := range pending {
		if err := p.collect(ctx, total, pending[i+1:]...); err != nil {
			return err
		}
	}
	return refusal
}

// ownLanes returns lanes for one call alone, one for each of the servers, and a
// function that ends them. They close their streams in good order if complete.
func (c *Client) ownLanes(r route, servers int) (lanes []*lane, end func(complete bool)) {
	ctx, cancel := context.WithCancel(c.ctx)
	first := c.nextServer()
	for i := range servers {
		lanes = append(lanes, newLane(ctx, c, r, (first+i)%len(c.conns)))
	}
	return lanes, func(complete bool) {
		if !complete {
			cancel()
			return
		}
		for _, l := range lanes {
			l.finish()
		}
		time.AfterFunc(time.Second, cancel)
	}
}

// pipeline sends batches down lanes in turn, and yields one answer for each, in
// order. It reports whether it reached the end of the batches.
func pipeline[T any](ctx context.Context, lanes []*lane, batches iter.Seq[[]T], appendItem appendFunc[T],
	yield func(*document.Receipt, error) bool,
) (complete bool) {
	feeding, stop := context.WithCancel(ctx)
	defer stop()
	// The source may run this far ahead of the loop that takes the answers.
	ahead := semaphore.NewWeighted(backlogBytes)
	pending := make(chan *part, backlogBytes/leastWeight)
	var refusal error
	go func() {
		defer close(pending)
		turn := 0
		for batch := range batches {
			for last := false; !last; turn = (turn + 1) % len(lanes) {
				var p *part
				p, batch = cut(batch, appendItem)
				last = p.last
				if refusal = ahead.Acquire(feeding, p.weight); refusal == nil {
					refusal = lanes[turn].enqueue(feeding, p)
				}
				if refusal != nil {
					return
				}
				pending <- p
			}
		}
	}()

	var total document.Receipt
	for {
		var err error
		select {
		case p, more := <-pending:
			if !more {
				if err = refusal; err == nil {
					return true
				}
				break
			}
			last, weight := p.last, p.weight
			err = p.collect(ctx, &total)
			ahead.Release(weight)
			if err == nil && !last {
				continue
			}
		case <-ctx.Done():
			err = ctx.Err()
		case <-lanes[0].ctx.Done():
			err = ErrClosed
		}
		if !yield(&total, err) || err != nil {
			return false
		}
		total = document.Receipt{Predictions: total.Predictions[:0]}
	}
}
