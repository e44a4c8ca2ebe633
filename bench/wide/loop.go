package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// A loop is a model, and examples with ids for it.
type loop struct {
	*client.Client
	model    string
	examples []document.Example
}

// A loopStep is something that is done with a loop.
type loopStep func(l loop, ctx context.Context) error

// loopFeatures are those of the inbox and the history, with plain learning to hold them against.
func (b *bench) loopFeatures() []feature {
	roomy, full := loopStep(loop.keepAll), loopStep(loop.keepFew)
	var features []feature
	for _, f := range []struct {
		name  string
		size  int
		steps []loopStep
	}{
		{"learn, with ids", 50_000, []loopStep{loop.learn}},
		{"learn, into a history that has room", 50_000, []loopStep{roomy, loop.learn}},
		{"learn, into a full history", 50_000, []loopStep{full, loop.learn, loop.learn}},
		{"remember", 50_000, []loopStep{loop.openInbox, loop.remember}},
		{"feedback", 20_000, []loopStep{loop.openInbox, loop.remember, loop.feedback}},
		{"review, 10 times 50 of the inbox", 10_000, []loopStep{loop.openInbox, loop.remember, loop.review}},
		{"forget the first example", 100_000, []loopStep{roomy, loop.learn, loop.forget}},
		{"rebuild", 50_000, []loopStep{roomy, loop.learn, loop.rebuild}},
		{"audit", 10_000, []loopStep{roomy, loop.learn, loop.audit}},
	} {
		features = append(features, feature{name: "loop: " + f.name, size: f.size, unit: "examples", run: b.looped(f.steps)})
	}
	return features
}

// looped takes a new model through some steps, and times the last.
func (b *bench) looped(steps []loopStep) trial {
	return func(ctx context.Context, n int) (took time.Duration, err error) {
		l := loop{b.server.Client, b.newName(), withIDs(b.rows("sms", n).Examples())}
		for _, step := range steps {
			if took, err = lab.Time(func() error { return step(l, ctx) }); err != nil {
				return 0, err
			}
		}
		_ = b.drop(ctx, l.model+"-rebuilt") // if there is one
		return took, b.drop(ctx, l.model)
	}
}

func withIDs(examples []document.Example) []document.Example {
	for i := range examples {
		examples[i].ID = "ticket-" + strconv.Itoa(i)
	}
	return examples
}

func (l loop) keepAll(ctx context.Context) error {
	return errorOf(l.Models().CreateModel(ctx, &sluicev1.CreateModelRequest{Model: l.model, History: &sluicev1.HistorySettings{}}))
}

// keepFew makes a history that holds about two thirds of the examples.
func (l loop) keepFew(ctx context.Context) error {
	history := &sluicev1.HistorySettings{MaxBytes: max(64*uint64(len(l.examples)), 64<<10)}
	return errorOf(l.Models().CreateModel(ctx, &sluicev1.CreateModelRequest{Model: l.model, History: history}))
}

func (l loop) learn(ctx context.Context) error {
	return errorOf(lab.Learn(ctx, l.Client, l.model, slices.Chunk(l.examples, 4096)))
}

func (l loop) openInbox(ctx context.Context) error {
	inbox := &sluicev1.InboxSettings{RememberSeconds: new(uint64(3600))}
	return errors.Join(errorOf(l.Learn(ctx, l.model, l.examples[:min(len(l.examples), 1000)]...)),
		errorOf(l.Models().UpdateModel(ctx, &sluicev1.UpdateModelRequest{Model: l.model, Inbox: inbox})))
}

func (l loop) remember(ctx context.Context) error {
	return errorOf(lab.Score(ctx, l.Client, l.model, slices.Chunk(l.examples, 4096), client.ScoreOptions{Remember: true}))
}

func (l loop) feedback(ctx context.Context) error {
	request := &sluicev1.FeedbackRequest{Model: l.model, Items: make([]*sluicev1.FeedbackItem, len(l.examples))}
	for i, e := range l.examples {
		request.Items[i] = &sluicev1.FeedbackItem{Id: e.ID, Labels: e.Labels}
	}
	response, err := l.Feedback(ctx, request)
	return errors.Join(err, wantCount("labels were learned", int(response.Learned), len(l.examples)))
}

func (l loop) review(ctx context.Context) error {
	for range 10 {
		response, err := l.Inbox().Review(ctx, &sluicev1.ReviewRequest{Model: l.model, Next: 50})
		if err := errors.Join(err, wantCount("documents were handed out", len(response.GetItems()), 50)); err != nil {
			return err
		}
	}
	return nil
}

func (l loop) forget(ctx context.Context) error {
	response, err := l.History().Forget(ctx, &sluicev1.ForgetRequest{Model: l.model, Ids: &sluicev1.Names{AnyOf: []string{l.examples[0].ID}}})
	return errors.Join(err, wantCount("examples were forgotten", int(response.GetExamples()), 1))
}

func (l loop) rebuild(ctx context.Context) error {
	response, err := l.History().Rebuild(ctx, &sluicev1.RebuildRequest{Model: l.model, NewModel: l.model + "-rebuilt"})
	return errors.Join(err, wantCount("examples were learned", int(response.GetModel().GetExamples()), len(l.examples)))
}

func (l loop) audit(ctx context.Context) error {
	response, err := l.History().Audit(ctx, &sluicev1.AuditRequest{Model: l.model})
	return errors.Join(err, wantCount("examples were judged", int(response.GetJudged()), len(l.examples)))
}

func wantCount(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%d %s, and not %d", got, what, want)
	}
	return nil
}
