package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// A route is all that a request holds besides its items. Calls can share a
// request only if their routes are equal.
type route struct {
	model   string
	learn   bool
	predict bool
	ScoreOptions
}

func (r *route) open(ctx context.Context, c *Client, from int) (grpc.ClientStream, int, error) {
	method := sluicev1.ClassifierService_Score_FullMethodName
	if r.learn {
		method = sluicev1.ClassifierService_Learn_FullMethodName
	}
	return c.open(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, from)
}

// appendHeader turns encoded items into a whole request.
func (r *route) appendHeader(items []byte, producer string, sequence uint64) []byte {
	if r.learn {
		return wire.Append(items, &sluicev1.LearnRequest{Model: r.model, Producer: producer, Sequence: sequence, Predict: r.predict})
	}
	return wire.Append(items, &sluicev1.ScoreRequest{
		Model: r.model, Top: uint32(min(max(r.Top, 0), wire.MaxItems)), Explain: r.Explain, MinRevision: r.MinRevision,
	})
}

// decode overwrites answer with a response, and releases the frame.
func (r *route) decode(answer *document.Receipt, frame *wire.Frame) (err error) {
	defer frame.Release()
	if r.learn {
		*answer, err = wire.DecodeReceipt(frame.Data)
		return err
	}
	answer.Predictions, answer.Revision, err = wire.DecodeScoreResponse(answer.Predictions[:0], frame.Data)
	if r.Explain {
		for i := range answer.Predictions {
			// On the wire, an explanation of all zeros looks like none.
			if p := &answer.Predictions[i]; p.Explanation == nil && p.Err == nil {
				p.Explanation = new(document.Explanation)
			}
		}
	}
	return err
}

// check makes sure that an answer covers exactly the items that were sent.
func (r *route) check(answer *document.Receipt, items int) error {
	covered := len(answer.Predictions)
	if r.learn && (covered == items || covered == 0 && !r.predict) {
		covered = answer.Learned + answer.Duplicates + len(answer.Rejected)
	}
	if covered != items {
		return fmt.Errorf("the server answered for %d items of %d", covered, items)
	}
	return nil
}
