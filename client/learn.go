package client

import (
	"context"
	"iter"
	"slices"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// LearnOptions adjusts learning.
type LearnOptions struct {
	// Producer lets a later run resume this one: under the same name, examples
	// that were already learned count as duplicates. Empty picks a random name,
	// which is enough to survive lost connections.
	Producer string
	// Sequence is the first example's number under Producer. 0 means 1.
	Sequence uint64
	// Predict asks for each example's prediction from just before it was learned.
	Predict bool
}

// Learn teaches a model, which a server by default creates if it is new. When it
// returns without error, each example is on the server's disk, or is listed in
// the receipt's Rejected. Examples whose acknowledgement was lost with a
// connection count as Duplicates.
//
// With an error, the receipt covers the first examples that were acknowledged.
// Later ones may have been learned too if ctx ended or the code is OutcomeUnknown.
func (c *Client) Learn(ctx context.Context, model string, examples ...document.Example) (document.Receipt, error) {
	return c.LearnBatch(ctx, model, examples, LearnOptions{})
}

// LearnBatch is Learn with options.
func (c *Client) LearnBatch(ctx context.Context, model string, examples []document.Example, opts LearnOptions) (total document.Receipt, err error) {
	var l *lane
	if opts.Producer == "" {
		l = c.sharedLane(route{model: model, learn: true, predict: opts.Predict}, c.first)
	} else {
		var end func(bool)
		l, end = c.ownLearnLane(model, opts)
		defer func() { end(err == nil) }()
	}
	err = call(ctx, l, examples, (*wire.Encoder).AppendExample, &total)
	return total, err
}

// LearnStream learns batches of any size in order, many at a time, and yields a
// receipt for each. An error is the last thing yielded, beside a receipt for
// what was acknowledged of its batch. The source runs as in ScoreStream.
func (c *Client) LearnStream(ctx context.Context, model string, batches iter.Seq[[]document.Example], opts LearnOptions) iter.Seq2[document.Receipt, error] {
	return func(yield func(document.Receipt, error) bool) {
		l, end := c.ownLearnLane(model, opts)
		complete := false
		defer func() { end(complete) }()
		complete = pipeline(ctx, []*lane{l}, batches, (*wire.Encoder).AppendExample, func(r *document.Receipt, err error) bool {
			receipt := *r
			r.Predictions = nil // they are the caller's now
			return yield(receipt, err)
		})
	}
}

func (c *Client) ownLearnLane(model string, opts LearnOptions) (*lane, func(complete bool)) {
	lanes, end := c.ownLanes(route{model: model, learn: true, predict: opts.Predict}, 1)
	if opts.Producer != "" {
		lanes[0].producer, lanes[0].sequence = opts.Producer, max(opts.Sequence, 1)
	}
	return lanes[0], end
}

// LearnAt learns examples from a log, such as a Kafka partition, that producer
// names. Each has its position in offsets, ascending, with gaps allowed. The
// model keeps the last position, and counts examples up to it as duplicates.
func (c *Client) LearnAt(ctx context.Context, model, producer string, offsets []uint64, examples []document.Example) (total document.Receipt, err error) {
	if producer == "" || len(offsets) != len(examples) || !slices.IsSorted(offsets) {
		return total, document.Errorf(document.Invalid, "give a producer, and an ascending offset for each example")
	}
	r := route{learn: true}
	for most := wire.MaxItems; len(examples) > 0; {
		n := min(most, len(examples))
		answer, err := c.learnAt(ctx, model, producer, offsets[:n], examples[:n])
		if wire.IsTooLarge(err) && n > 1 {
			most = n / 2
			continue
		} else if wire.IsTooLarge(err) {
			cause := tooLarge(err)
			if answer, err = c.learnAt(ctx, model, producer, offsets[:1], []document.Example{refused}); len(answer.Rejected) > 0 {
				answer.Rejected[0].Err = cause
			}
			most = wire.MaxItems
		}
		if err == nil {
			err = r.check(&answer, n)
		}
		if err != nil {
			return total, err
		}
		addRange(&total, &answer, 0, n)
		offsets, examples = offsets[n:], examples[n:]
	}
	return total, nil
}

func (c *Client) learnAt(ctx context.Context, model, producer string, offsets []uint64, examples []document.Example) (document.Receipt, error) {
	var encoder wire.Encoder
	var response wire.Frame
	request := wire.NewFrame(partBytes)
	defer request.Release()
	defer response.Release()
	request.Data = wire.Append(request.Data, &sluicev1.LearnRequest{Model: model, Producer: producer, Offsets: offsets})
	for i := range examples {
		request.Data = encoder.AppendExample(request.Data, &examples[i])
	}
	if err := c.invoke(ctx, sluicev1.ClassifierService_LearnBatch_FullMethodName, &request, &response, true); err != nil {
		return document.Receipt{}, err
	}
	return wire.DecodeReceipt(response.Data)
}
