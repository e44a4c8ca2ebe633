package backend

import (
	"context"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/parallel"
	"github.com/sluice/sluice/internal/storage/store"
)

// So many batches under way are enough for each purpose. More would only crowd the caches.
const keepingBusy, sharingASync = 3, 8

// direct is the Transport to a store in this process. It encodes and copies nothing.
type direct struct{ store *store.Store }

func (d direct) LearnRows(ctx context.Context, model string, batches iter.Seq[*document.Batch], opts client.LearnOptions) iter.Seq2[document.Receipt, error] {
	return learnOn(ctx, d.store.NewLearnStream(), sharingASync, model, batches, opts)
}

// resumable is direct for rows that can be read again.
type resumable struct{ direct }

func (r resumable) LearnRows(ctx context.Context, model string, batches iter.Seq[*document.Batch], opts client.LearnOptions) iter.Seq2[document.Receipt, error] {
	return learnOn(ctx, r.store.NewResumableStream(), keepingBusy, model, batches, opts)
}

func learnOn(ctx context.Context, stream *store.LearnStream, ahead int, model string, batches iter.Seq[*document.Batch], opts client.LearnOptions) iter.Seq2[document.Receipt, error] {
	next := store.LearnRequest{Model: model, Producer: opts.Producer, Predict: opts.Predict}
	sent := 0
	return answers(ctx, 1, ahead, batches, func(rows *document.Batch) parallel.Job[document.Receipt] {
		if next.Rows = rows; opts.Offsets != nil {
			next.Offsets = opts.Offsets[sent:min(sent+rows.Len(), len(opts.Offsets))]
		} else if opts.Producer != "" {
			next.Sequence = max(opts.Sequence, 1) + uint64(sent)
		}
		sent += rows.Len()
		pending, err := stream.Submit(ctx, next)
		if err != nil { // the stream refuses all later batches too
			return func() (document.Receipt, error) { return document.Receipt{}, err }
		}
		return func() (document.Receipt, error) { return pending.Wait(ctx) }
	})
}

// scores are one batch's, with the memory of their explanations.
type scores struct {
	client.Scores
	room []document.Contribution
}

var spareScores = sync.Pool{New: func() any { return new(scores) }}

func (d direct) ScoreRows(ctx context.Context, ref string, batches iter.Seq[*document.Batch], opts client.ScoreOptions) iter.Seq2[client.Scores, error] {
	score := func(rows *document.Batch) parallel.Job[*scores] {
		return func() (s *scores, err error) {
			s = spareScores.Get().(*scores)
			s.room = s.room[:0]
			s.Predictions, s.Revision, err = d.store.Score(ctx, store.ScoreRequest{
				Model: ref, Rows: rows, MinRevision: opts.MinRevision, Remember: opts.Remember,
				ScoreOptions: document.ScoreOptions{Top: opts.Top, Explain: opts.Explain, Against: opts.Against, Recognize: opts.Recognize, Room: &s.room},
			}, s.Predictions[:0])
			return s, err
		}
	}
	return func(yield func(client.Scores, error) bool) {
		workers := runtime.GOMAXPROCS(0)
		for s, err := range answers(ctx, workers, max(keepingBusy, 2*workers), batches, score) {
			if err != nil {
				yield(client.Scores{}, err)
				return
			}
			if !yield(s.Scores, nil) {
				return
			}
			spareScores.Put(s)
		}
	}
}

// answers calls begin for each batch in turn, runs the jobs that it returns on so many
// workers, and yields their results in order. An error is the last thing yielded.
func answers[T any](ctx context.Context, workers, ahead int, batches iter.Seq[*document.Batch], begin func(*document.Batch) parallel.Job[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		results := parallel.Start(workers, ahead, func(submit func(parallel.Job[T]) error) error {
			for rows := range batches {
				if err := submit(begin(rows)); err != nil {
					return err
				}
			}
			return nil
		})
		defer results.Close()
		for {
			result, err := results.Next(ctx)
			if err == io.EOF || !yield(result, err) || err != nil { //nolint:errorlint // a wrapped EOF is a failure, not the end
				return
			}
		}
	}
}
