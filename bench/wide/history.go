package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// historyFeatures are the calls around a model: backups, challengers, and the inbox over HTTP.
func (b *bench) historyFeatures() []feature {
	examples := func(name string, size int, run trial) feature {
		return feature{name: name, size: size, unit: "examples", run: run}
	}
	return []feature{
		examples("backup, gRPC", 20_000, b.backedUp("backup", overGRPC)),
		examples("restore, gRPC", 20_000, b.backedUp("restore", overGRPC)),
		examples("backup, HTTP", 20_000, b.backedUp("backup", overHTTP)),
		examples("restore, HTTP", 20_000, b.backedUp("restore", overHTTP)),
		examples("challenge and promote, gRPC", 5000, b.withHistory(b.challenge)),
		examples("sample a history, HTTP", 2000, b.withHistory(b.posting(":sampleHistory", ""))),
		examples("audit, HTTP", 2000, b.withHistory(b.posting(":audit", `{"top":20}`))),
		examples("forget, HTTP", 5000, b.withHistory(b.posting(":forget", `{"ids":{"any_of":["1"]}}`))),
		examples("rebuild, HTTP", 5000, b.withHistory(b.rebuildOverHTTP)),
		examples("compare, gRPC", 2000, b.compare),
		{name: "review, 100 of the inbox, HTTP", size: 10_000, unit: "documents", run: b.looped([]loopStep{loop.openInbox, loop.remember,
			func(l loop, ctx context.Context) error { return b.posting(":review", `{"next":100}`)(ctx, l.model) }})},
		{name: "remember and give feedback, HTTP, 16 callers", size: 300, unit: "documents", run: b.feedbackOverHTTP},
	}
}

// withHistory times a call on a model that has learned n examples, and keeps them.
func (b *bench) withHistory(do func(ctx context.Context, model string) error) trial {
	return func(ctx context.Context, n int) (time.Duration, error) {
		name := b.newName()
		if err := b.teachWithHistory(ctx, b.server, name, n); err != nil {
			return 0, err
		}
		took, err := lab.Time(func() error { return do(ctx, name) })
		return took, errors.Join(err, b.drop(ctx, name))
	}
}

func (b *bench) teachWithHistory(ctx context.Context, server *lab.Server, name string, n int) error {
	examples := b.rows("sms", n).Examples()
	for i := range examples {
		examples[i].ID = strconv.Itoa(i)
		examples[i].Text += " word" + examples[i].ID
	}
	_, err := server.Client.Models().CreateModel(ctx, &sluicev1.CreateModelRequest{Model: name, History: &sluicev1.HistorySettings{}})
	if err != nil {
		return err
	}
	return errorOf(server.Client.Learn(ctx, name, examples...))
}

func (b *bench) posting(verb, body string) func(context.Context, string) error {
	return func(ctx context.Context, model string) error {
		return errorOf(b.server.Call(ctx, "/v1/models/"+model+verb, body))
	}
}

func (b *bench) rebuildOverHTTP(ctx context.Context, model string) error {
	name := b.newName()
	return errors.Join(b.posting(":rebuild", `{"new_model":"`+name+`"}`)(ctx, model), b.drop(ctx, name))
}

func (b *bench) challenge(ctx context.Context, model string) error {
	history := b.server.Client.History()
	_, err := history.Challenge(ctx, &sluicev1.ChallengeRequest{Model: model, Settings: &sluicev1.Settings{Preset: "tfidf"}})
	if err != nil {
		return err
	}
	return errorOf(history.Promote(ctx, &sluicev1.PromoteRequest{Model: model}))
}

func (b *bench) compare(ctx context.Context, n int) (time.Duration, error) {
	request := &sluicev1.CompareRequest{Model: "sms", Other: b.newName()}
	if _, err := b.server.Client.Learn(ctx, request.Other, b.workloads["sms"].Train[:500]...); err != nil {
		return 0, err
	}
	for example := range b.rows("agnews", n).All() { // neither model has learned these
		example.Labels = b.sms(len(request.Examples)).Labels
		request.Examples = append(request.Examples, wire.ExampleToProto(&example))
	}
	took, err := lab.Time(func() error { return errorOf(b.server.Client.History().Compare(ctx, request)) })
	return took, errors.Join(err, b.drop(ctx, request.Other))
}

func (b *bench) feedbackOverHTTP(ctx context.Context, n int) (time.Duration, error) {
	name := b.newName()
	if _, err := b.server.Client.Learn(ctx, name, b.workloads["sms"].Train[:500]...); err != nil {
		return 0, err
	}
	inbox := &sluicev1.InboxSettings{RememberSeconds: new(uint64(3600))}
	if _, err := b.server.Client.Models().UpdateModel(ctx, &sluicev1.UpdateModelRequest{Model: name, Inbox: inbox}); err != nil {
		return 0, err
	}
	took, err := b.calls(func(ctx context.Context, i int) error {
		e := b.sms(i)
		if err := b.posting(":score", fmt.Sprintf(`{"remember":true,"documents":[{"id":"%d","text":%s}]}`, i, lab.Quote(e.Text)))(ctx, name); err != nil {
			return err
		}
		answer, err := b.server.Call(ctx, "/v1/models/"+name+":feedback", fmt.Sprintf(`{"items":[{"id":"%d","labels":[%s]}]}`, i, lab.Quote(e.Labels[0])))
		if err == nil && strings.Contains(answer, `"reason"`) {
			err = fmt.Errorf("the feedback was rejected: %s", answer)
		}
		return err
	})(ctx, n)
	return took, errors.Join(err, b.drop(ctx, name))
}

// An archiver takes backups and restores them.
type archiver struct {
	backup  func(ctx context.Context, s *lab.Server) (string, error)
	restore func(ctx context.Context, s *lab.Server, file string) error
}

var (
	overGRPC = archiver{
		func(ctx context.Context, s *lab.Server) (string, error) {
			var file bytes.Buffer
			err := s.Client.Backup(ctx, &file)
			return file.String(), err
		},
		func(ctx context.Context, s *lab.Server, file string) error {
			return errorOf(s.Client.Restore(ctx, strings.NewReader(file)))
		},
	}
	overHTTP = archiver{
		func(ctx context.Context, s *lab.Server) (string, error) { return s.Call(ctx, "/v1/backup", "") },
		func(ctx context.Context, s *lab.Server, file string) error {
			return errorOf(s.Call(ctx, "/v1/restore", file))
		},
	}
)

// backedUp times one step of backing up a server, whose one model has a history, and restoring it.
func (b *bench) backedUp(step string, by archiver) trial {
	return func(ctx context.Context, n int) (time.Duration, error) {
		server, err := b.Serve(ctx, b.Fresh("backed-up"))
		if err != nil {
			return 0, err
		}
		defer server.Kill()
		if err := b.teachWithHistory(ctx, server, "kept", n); err != nil {
			return 0, err
		}
		var file string
		took, err := lab.Time(func() (err error) {
			file, err = by.backup(ctx, server)
			return err
		})
		if step == "backup" || err != nil {
			return took, err
		}
		empty, err := b.Serve(ctx, b.Fresh("restored"))
		if err != nil {
			return 0, err
		}
		defer empty.Kill()
		return lab.Time(func() error { return by.restore(ctx, empty, file) })
	}
}
