package conformance

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

type goDriver struct {
	client *client.Client
	events *json.Encoder
}

func driveGoClient(commands io.Reader, events io.Writer) error {
	d := goDriver{events: json.NewEncoder(events)}
	defer d.close()
	for decoder := json.NewDecoder(commands); decoder.More(); {
		var c command
		if err := decoder.Decode(&c); err != nil {
			return err
		}
		run := d.call
		if c.Op == "connect" {
			run = d.connect
		}
		if err := run(c); err != nil {
			return err
		}
	}
	return nil
}

func (d *goDriver) close() {
	if d.client != nil {
		d.client.Close()
	}
}

func (d *goDriver) connect(c command) (err error) {
	d.close()
	options := []client.Option{client.WithToken(c.Token), client.WithRetry(time.Duration(c.RetryMs) * time.Millisecond)}
	if c.TLS {
		config, err := tlsConfig(c)
		if err != nil {
			return err
		}
		options = append(options, client.WithTLS(config))
	}
	d.client, err = client.New([]string{c.Address}, options...)
	return err
}

func tlsConfig(c command) (*tls.Config, error) {
	config := &tls.Config{}
	if c.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if c.CA == "" {
		return config, nil
	}
	pem, err := os.ReadFile(c.CA)
	config.RootCAs = x509.NewCertPool()
	config.RootCAs.AppendCertsFromPEM(pem)
	return config, err
}

func (d *goDriver) call(c command) error {
	input, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return err
	}
	defer input.Close()
	var taken atomic.Int64
	examples := func(yield func([]document.Example) bool) {
		for decoder := json.NewDecoder(input); ; {
			var it item
			if decoder.Decode(&it) != nil {
				return
			}
			taken.Add(1)
			if !yield([]document.Example{it.example()}) {
				return
			}
		}
	}
	ctx := context.Background()
	if c.TimeoutMs > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(c.TimeoutMs)*time.Millisecond)
		defer cancel()
	}

	var done outcome
	switch c.Op {
	case "learn":
		err = d.learn(ctx, c, examples, &done)
	case "score":
		err = d.score(ctx, c, examples)
	case "review":
		err = d.review(ctx, c)
	case "history":
		done.Learned, err = d.history(ctx, c, examples)
	default:
		err = d.feedback(ctx, c, examples, &done)
	}
	done.Taken = int(taken.Load())
	if err != nil {
		done.Message = err.Error()
		done.Error = code.Code(status.Code(wire.Status(err))).String()
		if errors.Is(err, context.DeadlineExceeded) {
			done.Error = code.Code_DEADLINE_EXCEEDED.String()
		}
		done.Unknown = document.CodeOf(err) == document.OutcomeUnknown
	}
	return d.events.Encode(event{Done: &done})
}

func (d *goDriver) learn(ctx context.Context, c command, examples iter.Seq[[]document.Example], done *outcome) error {
	receipts := d.client.LearnStream(ctx, c.Model, examples, client.LearnOptions{Producer: c.Producer, Sequence: c.Sequence})
	if c.Lone {
		receipts = func(yield func(document.Receipt, error) bool) {
			yield(d.client.Learn(ctx, c.Model, first(examples)))
		}
	}
	index := 0 // Each batch holds one example.
	for receipt, err := range receipts {
		done.Learned += receipt.Learned
		done.Duplicates += receipt.Duplicates
		for _, each := range receipt.Rejected {
			refusal := wire.ItemErrorToProto(each.Err)
			err = errors.Join(err, d.events.Encode(event{Rejected: &rejection{index, refusal.Code.String(), refusal.Reason}}))
		}
		if err != nil {
			return err
		}
		index++
	}
	return nil
}

func (d *goDriver) score(ctx context.Context, c command, examples iter.Seq[[]document.Example]) error {
	if c.Lone {
		prediction, err := d.client.Score(ctx, c.Model, first(examples).Document)
		if err != nil {
			return err
		}
		return d.emit(&prediction)
	}
	documents := func(yield func([]document.Document) bool) {
		examples(func(batch []document.Example) bool { return yield([]document.Document{batch[0].Document}) })
	}
	for scores, err := range d.client.ScoreStream(ctx, c.Model, documents, client.ScoreOptions{Top: c.Top, Explain: c.Explain, Against: c.Against, Remember: c.Remember}) {
		if err == nil {
			err = d.emit(&scores.Predictions[0])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *goDriver) feedback(ctx context.Context, c command, examples iter.Seq[[]document.Example], done *outcome) error {
	request := &sluicev1.FeedbackRequest{Model: c.Model, Retract: c.Op == "retract"}
	for batch := range examples {
		request.Items = append(request.Items, &sluicev1.FeedbackItem{Id: batch[0].ID, Labels: batch[0].Labels})
	}
	response, err := d.client.Feedback(ctx, request)
	done.Learned, done.Duplicates = int(response.Learned+response.Corrected+response.Retracted), int(response.Duplicates)
	for _, each := range response.Rejected {
		err = errors.Join(err, d.events.Encode(event{Rejected: &rejection{int(each.Index), each.Code.String(), each.Reason}}))
	}
	return err
}

func (d *goDriver) review(ctx context.Context, c command) error {
	response, err := d.client.Inbox().Review(ctx, &sluicev1.ReviewRequest{Model: c.Model, Next: uint32(c.Next)})
	for _, item := range response.GetItems() {
		err = errors.Join(err, d.emit(&document.Prediction{ID: item.Prediction.Id}))
	}
	return err
}

func (d *goDriver) history(ctx context.Context, c command, examples iter.Seq[[]document.Example]) (int, error) {
	var ids []string
	var items []*sluicev1.Example
	for batch := range examples {
		ids, items = append(ids, batch[0].ID), append(items, wire.ExampleToProto(&batch[0]))
	}
	switch history := d.client.History(); c.Method {
	case "forget":
		r, err := history.Forget(ctx, &sluicev1.ForgetRequest{Model: c.Model, Ids: &sluicev1.Names{AnyOf: ids}})
		return int(r.GetExamples()), err
	case "rebuild":
		r, err := history.Rebuild(ctx, &sluicev1.RebuildRequest{Model: c.Model, NewModel: c.Other})
		return int(r.GetModel().GetExamples()), err
	case "sampleHistory":
		r, err := history.SampleHistory(ctx, &sluicev1.SampleHistoryRequest{Model: c.Model})
		return len(r.GetExamples()), err
	case "audit":
		r, err := history.Audit(ctx, &sluicev1.AuditRequest{Model: c.Model})
		return int(r.GetJudged()), err
	case "challenge":
		r, err := history.Challenge(ctx, &sluicev1.ChallengeRequest{Model: c.Model})
		return int(r.GetModel().GetHistory().GetChallenger().GetExamples()), err
	case "promote":
		r, err := history.Promote(ctx, &sluicev1.PromoteRequest{Model: c.Model})
		return min(len(r.GetUndo()), 1), err
	default:
		r, err := history.Compare(ctx, &sluicev1.CompareRequest{Model: c.Model, Other: c.Other, Examples: items})
		return int(r.GetComparison().GetExamples()), err
	}
}

func (d *goDriver) emit(prediction *document.Prediction) error {
	data, err := protojson.Marshal(wire.PredictionToProto(prediction))
	return errors.Join(err, d.events.Encode(event{Prediction: data}))
}

func first(examples iter.Seq[[]document.Example]) document.Example {
	for batch := range examples {
		return batch[0]
	}
	return document.Example{}
}
