package server

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/server/internal/admission"
)

// learnStage returns the stage of one stream, which learns in the stream's order.
func (s *Server) learnStage() stage {
	stream := s.store.NewLearnStream()
	var submitted atomic.Int64 // the bytes of requests that the store has, which may be waiting for the disk
	return func(ctx context.Context, r *request) (func() (wire.Frame, error), error) {
		start, size := time.Now(), len(r.frame.Data)
		yield := s.courtesy.yields(start, size, r.call.conn.Unanswered()-submitted.Load())
		decoded, pending, err := s.submit(ctx, stream, r, yield)
		if err != nil {
			r.release()
			return nil, err
		}
		submitted.Add(int64(size))
		return func() (wire.Frame, error) {
			defer submitted.Add(-int64(size))
			defer r.release()
			// The store reads the examples until it is done, even if the caller has left.
			receipt, err := pending.Wait(context.WithoutCancel(ctx))
			if err != nil {
				return wire.Frame{}, err
			}
			defer decoded.Release()
			s.metrics.learned(&receipt, start)
			return s.encodeReceipt(&receipt, decoded.PackPredictions), nil
		}, nil
	}
}

func (s *Server) submit(ctx context.Context, stream *store.LearnStream, r *request, yield bool) (*wire.Request, *store.Pending, error) {
	m, err := r.open(wire.OpenLearn)
	if err != nil {
		return nil, nil, err
	}
	if err := m.DecodeRows(m.Items); err != nil {
		return nil, nil, err
	}
	// A request of ordinary size is within both bounds below, whatever its rows hold.
	text, longest := 0, 0
	if size := int64(m.Bytes); size > s.budget.MostLearnedText() || s.budget.IsLarge(size*admission.HashWork) {
		for row := range m.Items {
			size := s.textBytes(&m.Rows, row)
			text, longest = text+size, max(longest, size)
		}
	}
	if most := s.budget.MostLearnedText(); int64(text) > most && m.Items > 1 {
		return nil, nil, wire.TooLarge("the request has more than %d bytes of text, which is all that --max-memory allows; split it", most)
	}
	r.Hold(m.Elements(), m.Bytes-len(r.frame.Data))
	// The store bounds ordinary batches itself, and a stalled journal must not hold
	// the working memory with which they are scored.
	if work := int64(longest) * admission.HashWork; s.budget.IsLarge(work) {
		if err := r.AwaitWork(ctx, work); err != nil {
			return nil, nil, err
		}
		defer r.EndWork()
	}
	pending, err := stream.Submit(ctx, store.LearnRequest{
		Model: m.Model, Rows: &m.Rows, Producer: m.Producer, Sequence: m.Sequence, Offsets: m.Offsets, Predict: m.Predict, Yield: yield,
	})
	return m, pending, askToSplit(err)
}

// encodeReceipt acknowledges what was learned even if the details do not fit:
// first the predictions give way, and then the reasons.
func (s *Server) encodeReceipt(receipt *document.Receipt, pack bool) wire.Frame {
	frame := wire.NewFrame(0)
	fits := func() bool {
		frame.Data = wire.AppendReceipt(frame.Data[:0], receipt, pack)
		return len(frame.Data) <= s.limits.RequestBytes
	}
	if fits() {
		return frame
	}
	const reason = "the response is full"
	pack = false // a refusal is shorter as a message
	for i := range receipt.Predictions {
		receipt.Predictions[i] = document.Prediction{Err: &document.Error{Code: document.Limit, Reason: reason}}
	}
	if fits() {
		return frame
	}
	for i, rejection := range receipt.Rejected {
		receipt.Rejected[i].Err = &document.Error{Code: rejection.Err.Code, Reason: reason}
	}
	fits()
	return frame
}
