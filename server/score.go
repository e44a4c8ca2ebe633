package server

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/server/internal/admission"
	"github.com/sluice/sluice/server/internal/traffic"
)

// longResponse is the size from which a response waits for working memory, since
// a small request can ask for a great deal.
const longResponse = 256 << 10

// A scorer is the working memory of one request.
type scorer struct {
	encoder     wire.Encoder
	packer      wire.PredictionPacker
	predictions []document.Prediction
	room        []document.Contribution
	tail        sluicev1.ScoreResponse
	response    wire.Frame
	outcomes    outcomes
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// beginScore is the stage of scoring, which needs nothing done in order.
func (s *Server) beginScore(ctx context.Context, r *request) (func() (wire.Frame, error), error) {
	return func() (wire.Frame, error) { return s.score(ctx, r) }, nil
}

func (s *Server) score(ctx context.Context, r *request) (wire.Frame, error) {
	defer r.release()
	start := time.Now()
	s.courtesy.scoring(start, r.bytes)
	m, err := r.open(wire.OpenScore)
	if err != nil {
		return wire.Frame{}, err
	}
	defer m.Release()
	if err := s.awaitScoring(ctx, r, m); err != nil {
		return wire.Frame{}, err
	}
	w := scorers.Get().(*scorer)
	defer scorers.Put(w)
	w.response, w.outcomes = wire.NewFrame(56*m.Items), outcomes{}
	if m.Explain { // a contribution takes about 30 bytes, and there is one for every two of text
		w.response.Reserve(min(16*m.Bytes, longResponse))
	}
	defer func() {
		w.response = wire.Frame{}
		w.packer.Reset()
	}()

	for first := true; ; first = false {
		if err := m.DecodeRows(runLength(m)); err != nil {
			return wire.Frame{}, err
		}
		r.Hold(m.Elements(), 0)
		revision, err := s.scoreRun(ctx, w, m)
		if err != nil {
			return wire.Frame{}, err
		}
		if first {
			w.tail.Revision = revision
			w.response.Data = wire.Append(w.response.Data, &w.tail)
		}
		if m.Left == 0 && m.PackPredictions {
			w.response.Data = wire.Append(w.response.Data, &sluicev1.ScoreResponse{PackedPredictions: w.packer.Message()})
			w.packer.Reset()
		}
		size := len(w.response.Data) + w.packer.Size()
		if size > s.limits.RequestBytes {
			return wire.Frame{}, s.responseTooLarge()
		}
		if m.Left == 0 {
			s.metrics.scored(m.Model, m.Items, w.outcomes, start)
			return w.response, nil
		}
		if size > longResponse {
			r.Hold(m.Elements(), size)
			expected := min(size/(m.Items-m.Left)*m.Items, s.limits.RequestBytes)
			err = r.AwaitWork(ctx, 2*int64(expected))
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return wire.Frame{}, err
		}
		// The next run will be about as long as those before.
		w.response.Reserve(len(w.response.Data) + len(w.response.Data)/(m.Items-m.Left)*min(m.Left, runLength(m))*5/4)
	}
}

// awaitScoring waits for the revision that a request asks for, and then for its working memory.
func (s *Server) awaitScoring(ctx context.Context, r *request, m *wire.Request) error {
	if m.MinRevision > 0 {
		if _, _, err := s.store.Score(ctx, store.ScoreRequest{Model: m.Model, MinRevision: m.MinRevision}, nil); err != nil {
			return err
		}
	}
	work := r.work(admission.HashWork)
	if m.Explain {
		work = r.work(admission.ExplainWork)
	}
	if work <= admission.TrivialWork {
		return nil
	}
	// Neither a model that is still loading nor a slow encoder may hold the working
	// memory that other models' batches need.
	target, err := s.store.Model(ctx, m.Model)
	if err != nil || target.Settings().Embedding.Source != "" && !s.budget.IsLarge(work) {
		return err
	}
	return r.AwaitWork(ctx, work)
}

// scoreRun appends the predictions for the rows that were decoded last to the response.
func (s *Server) scoreRun(ctx context.Context, w *scorer, m *wire.Request) (revision uint64, err error) {
	var tooLong []int
	var ids []string
	mostText := s.budget.MostExplainedText()
	for row := 0; m.Explain && row < m.Rows.Len(); row++ {
		if int64(s.textBytes(&m.Rows, row)) > mostText {
			m.Rows.Blank(row)
			ids = append(ids, m.Rows.ID(row))
			m.Rows.SetID(row, "") // so that it is not remembered
			tooLong = append(tooLong, row)
		}
	}
	run := store.ScoreRequest{Model: m.Model, Rows: &m.Rows, ScoreOptions: m.ScoreOptions, Remember: m.Remember}
	run.Room = &w.room
	if w.predictions, revision, err = s.store.Score(ctx, run, w.predictions[:0]); err != nil {
		return 0, askToSplit(err)
	}
	for k, i := range tooLong {
		w.predictions[i] = document.Prediction{ID: ids[k], Err: document.Errorf(document.Limit,
			"--max-memory allows explanations for up to %d bytes of text; shorten the document, or score it without", mostText)}
	}
	if m.PackPredictions {
		w.packer.Add(w.predictions)
	}
	for i := range w.predictions {
		p := &w.predictions[i]
		if w.outcomes.add(p); !m.PackPredictions {
			w.response.Data = w.encoder.AppendPrediction(w.response.Data, p)
		}
	}
	if m.Against == "" { // that asks about a document, and is no traffic
		s.watchTraffic(ctx, m.Model, w.predictions)
	}
	clear(w.predictions)
	clear(w.room)
	w.room = w.room[:0]
	return revision, nil
}

// watchTraffic counts answers in their model's traffic, unless a version gave them.
func (s *Server) watchTraffic(ctx context.Context, reference string, predictions []document.Prediction) {
	if strings.Contains(reference, "@") {
		return
	}
	s.metrics.scoredByModel.claim(reference).traffic.Add(predictions, time.Now(), func() traffic.Model {
		if m, err := s.store.Model(ctx, reference); err == nil {
			return m
		}
		return nil
	})
}

// runLength is how many documents to decode and score before encoding their
// answers. Long answers come in short runs, so that little is built past a
// response's limit.
func runLength(m *wire.Request) int {
	if m.Explain || m.Top > 32 {
		return 32
	}
	if m.Remember { // each run waits for the disk
		return 8192
	}
	return wire.BlockRows
}
