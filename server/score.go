package server

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/wire"
)

// A scorer is the working memory of one request.
type scorer struct {
	encoder     wire.Encoder
	predictions []document.Prediction
	tail        sluicev1.ScoreResponse
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// beginScore is the stage of scoring, which needs nothing done in order.
func (s *Server) beginScore(ctx context.Context, r *request) (func() (wire.Frame, error), error) {
	return func() (wire.Frame, error) { return s.score(ctx, r) }, nil
}

func (s *Server) score(ctx context.Context, r *request) (wire.Frame, error) {
	defer r.release()
	start := time.Now()
	if err := r.admit(scoreMessage); err != nil {
		return wire.Frame{}, err
	}
	m, err := wire.DecodeScoreRequest(r.frame.Data)
	if err != nil {
		return wire.Frame{}, err
	}
	defer m.Release()
	if err := cmp.Or(r.call.allow(m.Model), s.checkItems(len(m.Batch))); err != nil {
		return wire.Frame{}, err
	}
	elements := len(m.Batch)
	for i := range m.Batch {
		elements += len(m.Batch[i].Fields)
	}
	r.reserve(elements * elementBytes)
	if m.MinRevision > 0 {
		// Wait for the revision first, so as not to hold a turn meanwhile.
		if _, _, err := s.store.Score(ctx, store.ScoreRequest{Model: m.Model, MinRevision: m.MinRevision}, nil); err != nil {
			return wire.Frame{}, err
		}
	}
	if err := r.awaitTurn(ctx); err != nil {
		return wire.Frame{}, err
	}

	w := scorers.Get().(*scorer)
	defer scorers.Put(w)
	response, refused, decodedBytes := wire.NewFrame(48*len(m.Batch)), 0, int(r.charged)
	run := store.ScoreRequest{Model: m.Model, ScoreOptions: document.ScoreOptions{Top: int(m.Top), Explain: m.Explain}}
	for rest, first := m.Batch, true; first || len(rest) > 0; first = false {
		n := min(len(rest), runLength(run.ScoreOptions))
		run.Documents, rest = rest[:n], rest[n:]
		var revision uint64
		if w.predictions, revision, err = s.store.Score(ctx, run, w.predictions[:0]); err != nil {
			return wire.Frame{}, err
		}
		if first {
			w.tail.Revision = revision
			response.Data = wire.Append(response.Data, &w.tail)
		}
		for i := range w.predictions {
			if response.Data = w.encoder.AppendPrediction(response.Data, &w.predictions[i]); w.predictions[i].Err != nil {
				refused++
			}
		}
		clear(w.predictions)
		if len(response.Data) > s.limits.RequestBytes {
			return wire.Frame{}, s.responseTooLarge()
		}
		if len(rest) > 0 {
			r.reserve(decodedBytes + cap(response.Data))
			if err := ctx.Err(); err != nil {
				return wire.Frame{}, err
			}
		}
	}
	s.metrics.scored(m.Model, len(m.Batch)-refused, refused, start)
	return response, nil
}

// runLength is how many documents to score before encoding their answers. Long
// answers come in short runs, so that little is built past a response's limit.
func runLength(opts document.ScoreOptions) int {
	if opts.Explain || opts.Top > 32 {
		return 32
	}
	return 512
}
