package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// A subject is a model that is taught and asked throughout.
type subject struct {
	lab.Workload
	// events adds a user, a category and a number to each document.
	events       bool
	acknowledged atomic.Int64
}

type load struct {
	server   *lab.Server
	subjects []*subject

	finished               atomic.Bool
	learned, scored, calls atomic.Int64
}

func newLoad(ctx context.Context, l *lab.Lab, server *lab.Server) (*load, error) {
	load := &load{server: server}
	for _, name := range []string{"sms", "agnews"} {
		w, err := l.Workload(name, math.MaxInt)
		if err != nil {
			return nil, err
		}
		s := &subject{Workload: w, events: name == "agnews"}
		load.subjects = append(load.subjects, s)
		if err := load.teach(ctx, server.Client, s, lab.Batches(w.Sized(1000).All(), 1000)); err != nil {
			return nil, err
		}
	}
	return load, nil
}

func (l *load) start(ctx context.Context, tasks *errgroup.Group) {
	share := *rate / 2 / float64(len(l.subjects))
	for _, s := range l.subjects {
		tasks.Go(func() error { return l.teach(ctx, l.server.Client, s, lab.Paced(l.novel(s), share)) })
		tasks.Go(func() error { return l.ask(ctx, s, share*0.99, client.ScoreOptions{}) })
		tasks.Go(func() error { return l.ask(ctx, s, share*0.01, client.ScoreOptions{Top: 3, Explain: true}) })
	}
	for _, chore := range []struct {
		every time.Duration
		do    func(context.Context) error
	}{{20 * time.Millisecond, l.overHTTP}, {200 * time.Millisecond, l.visit}, {2 * time.Second, l.manage}, {20 * time.Second, l.version}} {
		tasks.Go(func() error {
			for next := time.Now(); !l.finished.Load(); time.Sleep(10 * time.Millisecond) {
				if time.Now().Before(next) {
					continue
				}
				if err := chore.do(ctx); err != nil {
					return err
				}
				next = time.Now().Add(chore.every)
				l.calls.Add(1)
			}
			return nil
		})
	}
}

func newToken() string { return strconv.FormatUint(rand.Uint64(), 36) }

// novel yields a subject's examples until the run ends, each with two tokens
// that have never been seen.
func (l *load) novel(s *subject) iter.Seq[document.Example] {
	return func(yield func(document.Example) bool) {
		for example := range s.All() {
			example.Text += " " + newToken() + " " + newToken()
			if s.events {
				example.User = newToken()
				example.Fields = []document.Field{document.Category("session", newToken()), document.Number("size", rand.ExpFloat64()*1e4)}
			}
			example.Correction = rand.IntN(10_000) == 0
			if l.finished.Load() || !yield(example) {
				return
			}
		}
	}
}

func counted(batches iter.Seq[[]document.Example], count *atomic.Int64) iter.Seq[[]document.Example] {
	return func(yield func([]document.Example) bool) {
		batches(func(batch []document.Example) bool {
			count.Add(int64(len(batch)))
			return yield(batch)
		})
	}
}

func (l *load) teach(ctx context.Context, c *client.Client, s *subject, batches iter.Seq[[]document.Example]) error {
	learned, err := lab.Learn(ctx, c, s.Name, counted(batches, &l.learned))
	s.acknowledged.Add(int64(learned))
	return err
}

func (l *load) ask(ctx context.Context, s *subject, rate float64, options client.ScoreOptions) error {
	_, err := lab.Score(ctx, l.server.Client, s.Name, counted(lab.Paced(l.novel(s), rate), &l.scored), options)
	return err
}

func (l *load) overHTTP(ctx context.Context) error {
	_, err := l.server.Call(ctx, "/v1/models/sms:score", `{"documents":[{"text":"win `+newToken()+`"}]}`)
	return err
}

// visit is a short-lived client, with a connection and a producer of its own.
func (l *load) visit(ctx context.Context) error {
	c, err := client.New([]string{l.server.Addr})
	if err != nil {
		return err
	}
	s := l.subjects[0]
	return errors.Join(l.teach(ctx, c, s, lab.Batches(s.Sized(10).All(), 10)), c.Close())
}

// manage has a model come and go, and reads what a dashboard would.
func (l *load) manage(ctx context.Context) error {
	name, models := "passing-"+newToken(), l.server.Client.Models()
	_, learnErr := lab.Learn(ctx, l.server.Client, name, lab.Batches(l.subjects[0].Sized(200).All(), 200))
	_, listErr := models.ListModels(ctx, &sluicev1.ListModelsRequest{})
	_, metricsErr := l.server.Call(ctx, "/metrics", "")
	_, deleteErr := models.DeleteModel(ctx, &sluicev1.DeleteModelRequest{Model: name})
	return errors.Join(learnErr, listErr, metricsErr, deleteErr)
}

// version tags a model, scores against the tag, exports it and drops it.
func (l *load) version(ctx context.Context) error {
	tag, c := "v"+newToken(), l.server.Client
	_, tagErr := c.Models().TagModel(ctx, &sluicev1.TagModelRequest{Model: "sms", Name: tag})
	_, scoreErr := c.Score(ctx, "sms@"+tag, document.Document{Text: "see you at lunch"})
	exportErr := c.Export(ctx, "sms@"+tag, io.Discard)
	_, deleteErr := c.Models().DeleteTag(ctx, &sluicev1.DeleteTagRequest{Model: "sms", Name: tag})
	return errors.Join(tagErr, scoreErr, exportErr, deleteErr)
}

func (l *load) checkCounts(ctx context.Context) error {
	for _, s := range l.subjects {
		model, err := l.server.Describe(ctx, s.Name)
		if err != nil {
			return err
		}
		if want := s.acknowledged.Load(); int64(model.Examples) != want {
			return fmt.Errorf("%s has %d examples, and %d were acknowledged", s.Name, model.Examples, want)
		}
	}
	return nil
}
