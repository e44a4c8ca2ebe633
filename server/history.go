package server

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/judge"
	"github.com/sluice/sluice/internal/storage/history"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/internal/wire/settings"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/server/internal/access"
)

const (
	defaultSuspects = 20
	// auditBytes bounds the sample of a history that an audit holds in memory.
	auditBytes = 256 << 20
)

type historyService struct {
	sluicev1.UnimplementedHistoryServiceServer
	*Server
}

// inTurn runs one reading of a history at a time, since each holds much of it in memory.
func inTurn[T any](ctx context.Context, s historyService, read func() (T, error)) (result T, err error) {
	select {
	case s.readingHistory <- struct{}{}:
		defer func() { <-s.readingHistory }()
		return read()
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// emptyCondition names one that is set, but that the store would take for none. A zero time.Time is such a time.
func emptyCondition(r *sluicev1.ForgetRequest) string {
	for name, names := range map[string]*sluicev1.Names{"ids": r.Ids, "users": r.Users, "producers": r.Producers} {
		if names != nil && len(names.AnyOf) == 0 {
			return name
		}
	}
	for name, moment := range map[string]*timestamppb.Timestamp{"since": r.Since, "until": r.Until} {
		if moment != nil && moment.AsTime().IsZero() {
			return name
		}
	}
	return ""
}

func (s historyService) Forget(ctx context.Context, r *sluicev1.ForgetRequest) (*sluicev1.ForgetResponse, error) {
	if name := emptyCondition(r); name != "" {
		return nil, document.Errorf(document.Invalid, "%s is empty: fill it in, or leave it out to forget whatever the rest picks", name)
	}
	request := store.ForgetRequest{Model: r.Model, IDs: r.Ids.GetAnyOf(), Users: r.Users.GetAnyOf(), Producers: r.Producers.GetAnyOf(), DryRun: r.DryRun}
	if r.Since != nil {
		request.Since = r.Since.AsTime()
	}
	if r.Until != nil {
		request.Until = r.Until.AsTime()
	}
	f, err := inTurn(ctx, s, func() (store.Forgotten, error) { return s.store.Forget(ctx, request) })
	return &sluicev1.ForgetResponse{
		Examples: f.Examples, UndoneExamples: f.Undone, Documents: uint64(f.Documents), Versions: f.Versions,
		Challenger: f.Challenger, Passed: f.Passed, Revision: f.Revision,
	}, err
}

func (s historyService) Rebuild(ctx context.Context, r *sluicev1.RebuildRequest) (*sluicev1.RebuildResponse, error) {
	if r.NewModel == "" {
		return nil, document.Errorf(document.Invalid, "name the new model")
	}
	chosen, err := settings.FromProto(r.Settings)
	if err := cmp.Or(callOf(ctx).caller.Allow(access.Admin, r.NewModel), err); err != nil {
		return nil, err
	}
	var given *model.Settings
	if r.Settings != nil {
		given = &chosen
	}
	rebuilt, err := s.store.Rebuild(ctx, r.Model, r.NewModel, given)
	return &sluicev1.RebuildResponse{Model: s.models.describe(rebuilt.Description), Passed: rebuilt.Passed, Rejected: rebuilt.Rejected}, err
}

func (s historyService) SampleHistory(ctx context.Context, r *sluicev1.SampleHistoryRequest) (*sluicev1.SampleHistoryResponse, error) {
	sample, err := inTurn(ctx, s, func() (store.Sample, error) { return s.store.SampleHistory(ctx, r.Model, s.limits.RequestBytes) })
	if err != nil {
		return nil, err
	}
	response, room := &sluicev1.SampleHistoryResponse{Total: uint64(sample.Of)}, s.newRoom()
	for row := range sample.Rows.Len() {
		example := wire.RowToProto(sample.Rows, row)
		if !room.takes(example) {
			break
		}
		response.Examples = append(response.Examples, example)
	}
	return response, nil
}

// A room counts the bytes that a response has left, of the size of a request.
type room int

func (s *Server) newRoom() *room { return new(room(s.limits.RequestBytes - 64)) }

func (r *room) takes(item interface{ SizeVT() int }) bool {
	*r -= room(item.SizeVT() + 8)
	return *r >= 0
}

func (s historyService) Audit(ctx context.Context, r *sluicev1.AuditRequest) (*sluicev1.AuditResponse, error) {
	if r.Review { // an empty queue fails as a full one would, and before all the work
		if _, err := s.store.Queue(ctx, r.Model, new(document.Batch)); err != nil {
			return nil, err
		}
	}
	var sample store.Sample
	suspects, err := inTurn(ctx, s, func() (_ []document.Suspect, err error) {
		if sample, err = s.store.SampleHistory(ctx, r.Model, auditBytes); err != nil {
			return nil, err
		}
		return judge.Audit(ctx, sample.Rows, sample.Settings)
	})
	if err != nil {
		return nil, err
	}
	response := &sluicev1.AuditResponse{Judged: uint64(sample.Rows.Len()), Total: uint64(sample.Of), Disputed: uint64(len(suspects))}
	listed, room := new(document.Batch), s.newRoom()
	for _, suspect := range suspects[:min(len(suspects), int(cmp.Or(r.Top, defaultSuspects)), s.limits.Items)] {
		item := wire.SuspectToProto(sample.Rows, suspect)
		if !room.takes(item) {
			break
		}
		response.Suspects = append(response.Suspects, item)
		listed.AddDocument(new(sample.Rows.Document(suspect.Row)))
	}
	if r.Review {
		queued, err := s.store.Queue(ctx, r.Model, listed)
		response.Queued = uint64(queued)
		return response, err
	}
	return response, nil
}

func (s historyService) Challenge(ctx context.Context, r *sluicev1.ChallengeRequest) (*sluicev1.ChallengeResponse, error) {
	var given *model.Settings
	if !r.Dismiss {
		chosen, err := settings.FromProto(r.Settings)
		if err != nil {
			return nil, err
		}
		given = &chosen
	}
	d, err := s.store.Challenge(ctx, r.Model, given)
	return &sluicev1.ChallengeResponse{Model: s.models.describe(d)}, err
}

func (s historyService) Promote(ctx context.Context, r *sluicev1.PromoteRequest) (*sluicev1.PromoteResponse, error) {
	replaced, err := s.store.Promote(ctx, r.Model)
	return &sluicev1.PromoteResponse{Revision: replaced.Revision, Undo: replaced.Undo}, err
}

func (s historyService) Compare(ctx context.Context, r *sluicev1.CompareRequest) (*sluicev1.CompareResponse, error) {
	if r.Other == "" || len(r.Examples) == 0 {
		return nil, document.Errorf(document.Invalid, "name the other model, and send at least one example")
	}
	if err := callOf(ctx).caller.Allow(access.Score, r.Other); err != nil {
		return nil, err
	}
	var rows *document.Batch
	var predictions [2][]document.Prediction
	var sides [2]judge.Side
	for i, ref := range []string{r.Model, r.Other} {
		d, err := s.store.Get(ctx, ref, false)
		if err != nil {
			return nil, err
		}
		sides[i] = judge.Side{MultiLabel: d.Info.Settings.Learner.MultiLabel, Aliases: map[string][]string{}}
		for _, label := range d.Info.Labels {
			sides[i].Aliases[label.Name] = label.Aliases
		}
		rows = wire.RowsFromProto(r.Examples) // each fills in its own vectors
		if predictions[i], _, err = s.store.Score(ctx, store.ScoreRequest{Model: ref, Rows: rows, ScoreOptions: document.ScoreOptions{Recognize: true}}, nil); err != nil {
			return nil, err
		}
	}
	c, err := judge.NewComparison(sides)
	if err != nil {
		return nil, err
	}
	for row := range rows.Len() {
		if err := c.Add(rows, row, &predictions[0][row], &predictions[1][row]); err != nil {
			return nil, document.Errorf(err.Code, "example %d: %s", row, err.Reason)
		}
	}
	return &sluicev1.CompareResponse{Comparison: wire.ComparisonToProto(c.Once()), Learned: c.Learned}, nil
}

func historyEditFromProto(m *sluicev1.HistorySettings) *history.Edit {
	if m == nil {
		return nil
	}
	return &history.Edit{Stop: m.Stop, MaxSeconds: m.MaxSeconds, MaxBytes: m.MaxBytes}
}

func historyToProto(r *history.Report) *sluicev1.History {
	if r == nil {
		return nil
	}
	m := &sluicev1.History{Settings: &sluicev1.HistorySettings{MaxSeconds: r.MaxSeconds, MaxBytes: r.MaxBytes}, Examples: r.Examples, Bytes: r.Bytes, Passed: r.Passed}
	if r.Oldest != 0 {
		m.OldestTime = timestamppb.New(time.UnixMilli(r.Oldest))
	}
	if c := r.Challenge; c != nil {
		m.Challenger = &sluicev1.Challenger{Settings: settings.ToProto(c.Settings), Examples: c.Learned, Comparison: wire.ComparisonToProto(c.Result)}
	}
	return m
}
