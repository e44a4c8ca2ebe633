package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

const (
	callers       = 16
	perStream     = 100
	perModel      = 2000
	longDocuments = 50
)

func (b *bench) serviceFeatures() []feature {
	times := func(each int) func(int) int { return func(n int) int { return n * each } }
	features := []feature{
		{name: "score, one document a message", size: 10_000, unit: "documents", run: b.scoreOneAMessage},
		{name: "learn, one example a message", size: 10_000, unit: "examples", run: b.learnOneAMessage},
		{name: "score, Go client's plain calls, 16 callers", size: 5000, unit: "calls", run: b.calls(b.plainScore)},
		{name: "learn, Go client's plain calls, 16 callers", size: 1500, unit: "calls", run: b.calls(b.plainLearn)},
		{name: "score, unary, 16 callers", size: 2000, unit: "calls", run: b.calls(b.unaryScore)},
		{name: "learn, unary, 16 callers", size: 1000, unit: "calls", run: b.calls(b.unaryLearn)},
		{name: "score, HTTP, 16 callers", size: 2000, unit: "calls", run: b.calls(b.httpScore(b.server, 1)), floor: b.calls(b.httpScore(b.empty, 1))},
		{name: "score, HTTP, 100 documents a call", size: 200, unit: "calls", run: b.calls(b.httpScore(b.server, 100)), documents: times(100)},
		{name: "learn, HTTP, 16 callers", size: 500, unit: "calls", run: b.calls(b.httpLearn)},
		{name: "score, many streams, 100 round trips each", size: 100, unit: "streams", run: b.manyStreams, documents: times(perStream)},
		{name: "learn and score, many models, 2,000 examples each", size: 20, unit: "models", run: b.manyModels, documents: times(2 * perModel)},
		{name: "score with explanations", size: 5000, unit: "documents", run: b.scoreWith(client.ScoreOptions{Explain: true})},
		{name: "score with the top 2", size: 50_000, unit: "documents", run: b.scoreWith(client.ScoreOptions{Top: 2})},
		{name: "export", size: 20_000, unit: "examples with new words", run: b.export},
		{name: "restart after kill -9", size: 300_000, unit: "examples", run: b.restart},
	}
	for _, kind := range []struct {
		name, unit string
		size       int
		examples   func(n int) []document.Example
		documents  func(int) int
		settings   *sluicev1.Settings
	}{
		{"long documents", "KiB each", 102, b.long, func(int) int { return longDocuments }, nil},
		{"fields", "events", 30_000, b.withFields, nil, nil},
		{"times, URLs and IP addresses", "events", 20_000, b.visits, nil, nil},
		{"a token table, agnews", "documents", 4000, func(n int) []document.Example { return b.rows("agnews", n).Examples() }, nil, &sluicev1.Settings{Embedding: "table"}},
		{"users", "users", 30_000, b.withUsers, nil, nil},
		{"mail", "messages", 400, b.mail, nil, nil},
		{"a stream sorted by label, banking77", "examples", 10_000, b.sorted, nil, nil},
	} {
		for _, step := range []string{"learn", "score"} {
			features = append(features, feature{
				name: step + ", " + kind.name, size: kind.size, unit: kind.unit, documents: kind.documents, run: b.streamed(step, kind.examples, kind.settings),
			})
		}
	}
	return features
}

// streamed times one step of learning examples into a new model and scoring them.
func (b *bench) streamed(step string, examplesOf func(n int) []document.Example, settings *sluicev1.Settings) trial {
	return func(ctx context.Context, n int) (time.Duration, error) {
		name, batches := b.newName(), slices.Chunk(examplesOf(n), 1024)
		if _, err := b.server.Client.Models().CreateModel(ctx, &sluicev1.CreateModelRequest{Model: name, Settings: settings}); err != nil {
			return 0, err
		}
		took, err := lab.Time(func() error { return errorOf(lab.Learn(ctx, b.server.Client, name, batches)) })
		if step == "score" && err == nil {
			took, err = lab.Time(func() error { return errorOf(lab.Score(ctx, b.server.Client, name, batches, client.ScoreOptions{})) })
		}
		return took, errors.Join(err, b.drop(ctx, name))
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (b *bench) drop(ctx context.Context, name string) error {
	return errorOf(b.server.Client.Models().DeleteModel(ctx, &sluicev1.DeleteModelRequest{Model: name}))
}

func (b *bench) long(kibibytes int) []document.Example {
	var examples []document.Example
	var text strings.Builder
	for example := range b.rows("news20-clean", 1<<30).All() {
		if text.WriteString(example.Text + "\n"); text.Len() < kibibytes<<10 {
			continue
		}
		examples = append(examples, document.Labelled(strings.ToValidUTF8(text.String()[:kibibytes<<10], ""), strconv.Itoa(len(examples)%2)))
		if text.Reset(); len(examples) == longDocuments {
			break
		}
	}
	return examples
}

func (b *bench) withFields(n int) []document.Example {
	examples := b.rows("sms", n).Examples()
	for i := range examples {
		e := &examples[i]
		first, _, _ := strings.Cut(e.Text, ",")
		e.Fields = []document.Field{
			document.Text("subject", first), document.Category("host", "host-"+strconv.Itoa(i%5000)),
			document.Category("status", strconv.Itoa(200+i%7*50)), document.Number("bytes", float64(len(e.Text))), document.Number("hour", float64(i%24)),
		}
	}
	return examples
}

func (b *bench) visits(n int) []document.Example { return asVisits(b.rows("sms", n).Examples()) }

// asVisits turns examples into events that all differ, as those of a web server's log do.
func asVisits(examples []document.Example) []document.Example {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range examples {
		e := &examples[i]
		first, _, _ := strings.Cut(e.Text, " ")
		e.Text, e.Fields = "", []document.Field{
			document.Time("at", start.Add(time.Duration(i)*37*time.Second)),
			document.URL("page", fmt.Sprintf("https://shop%d.example.com/%s/item-%d?from=list", i%997, url.PathEscape(first), i)),
			document.IP("client", fmt.Sprintf("10.%d.%d.%d", i%13, i%251, i%241)),
			document.IP("proxy", fmt.Sprintf("2001:db8:%x::%x", i%4093, i%65521)),
		}
	}
	return examples
}

func (b *bench) withUsers(n int) []document.Example {
	examples := b.rows("sms", n).Examples()
	for i := range examples {
		examples[i].User = "user-" + strconv.Itoa(i)
	}
	return examples
}

func (b *bench) mail(n int) []document.Example {
	examples := b.rows("spamassassin", len(b.workloads["spamassassin"].Train)).Examples()
	// The set is in order of time, and its messages grow; a stride takes from all of it.
	picked := make([]document.Example, n)
	for i := range picked {
		e := examples[i*1009%len(examples)]
		picked[i] = document.Example{Document: document.Document{Mail: []byte(e.Text)}, Labels: e.Labels}
	}
	return picked
}

func (b *bench) sorted(n int) []document.Example {
	examples := b.rows("banking77", n).Examples()
	slices.SortStableFunc(examples, func(x, y document.Example) int { return strings.Compare(x.Labels[0], y.Labels[0]) })
	return examples
}

func (b *bench) scoreWith(options client.ScoreOptions) trial {
	return func(ctx context.Context, n int) (time.Duration, error) {
		batches := slices.Chunk(b.rows("sms", n).Examples(), 256)
		return lab.Time(func() error { return errorOf(lab.Score(ctx, b.server.Client, "sms", batches, options)) })
	}
}

func (b *bench) manyModels(ctx context.Context, n int) (time.Duration, error) {
	names := make([]string, n)
	for i := range names {
		names[i] = b.newName()
	}
	batches := slices.Chunk(b.rows("sms", perModel).Examples(), 100)
	took, err := together(n, func(i int) error {
		if _, err := lab.Learn(ctx, b.server.Client, names[i], batches); err != nil {
			return err
		}
		return errorOf(lab.Score(ctx, b.server.Client, names[i], batches, client.ScoreOptions{}))
	})
	for _, name := range names {
		err = errors.Join(err, b.drop(ctx, name))
	}
	return took, err
}

// together times n goroutines.
func together(n int, f func(i int) error) (time.Duration, error) {
	return lab.Time(func() error {
		var tasks errgroup.Group
		for i := range n {
			tasks.Go(func() error { return f(i) })
		}
		return tasks.Wait()
	})
}

func (b *bench) export(ctx context.Context, n int) (time.Duration, error) {
	name, examples := b.newName(), b.rows("sms", n).Examples()
	for i := range examples {
		examples[i].Text += " word" + strconv.Itoa(i)
	}
	if _, err := lab.Learn(ctx, b.server.Client, name, slices.Chunk(examples, 1024)); err != nil {
		return 0, err
	}
	took, err := lab.Time(func() error { return b.server.Client.Export(ctx, name, io.Discard) })
	return took, errors.Join(err, b.drop(ctx, name))
}

// restart times a server from its start to its first answer, after it was killed
// straight after learning at full speed.
func (b *bench) restart(ctx context.Context, n int) (time.Duration, error) {
	dir := b.Fresh("restarted")
	server, err := b.Serve(ctx, dir)
	if err != nil {
		return 0, err
	}
	_, err = lab.Learn(ctx, server.Client, "m", lab.Batches(b.rows("sms", n).All(), 1024))
	if server.Kill(); err != nil {
		return 0, err
	}
	took, err := lab.Time(func() (err error) {
		if server, err = b.Serve(ctx, dir); err != nil {
			return err
		}
		return errorOf(server.Client.Score(ctx, "m", document.Document{Text: "hello"}))
	})
	if err != nil {
		return 0, err
	}
	defer server.Kill()
	model, err := server.Describe(ctx, "m")
	if err == nil && model.Examples != uint64(n) {
		err = fmt.Errorf("the model came back with %d examples of %d", model.Examples, n)
	}
	return took, err
}
