package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/storage/store"
)

func TestATokenMustCoverBothModels(t *testing.T) {
	t.Parallel()
	f, _ := startGuarded(t, CredentialFiles{})
	calls, ctx := sluicev1.NewHistoryServiceClient(f.dial()), withToken(t.Context(), limitedToken)
	for other, code := range map[string]codes.Code{"theirs": codes.PermissionDenied, "team-a": codes.NotFound} {
		_, err := calls.Rebuild(ctx, &sluicev1.RebuildRequest{Model: "mine", NewModel: other})
		wantStatus(t, err, code, "")
		_, err = calls.Compare(ctx, &sluicev1.CompareRequest{Model: "mine", Other: other, Examples: []*sluicev1.Example{protoExample("hello", "ham")}})
		wantStatus(t, err, code, "")
	}
}

func TestAnEmptyConditionForgetsNothing(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	c := f.connect()
	f.teach("m")
	_, err := c.Models().UpdateModel(t.Context(), &sluicev1.UpdateModelRequest{Model: "m", History: new(sluicev1.HistorySettings)})
	noError(t, err)
	f.teach("m")
	learned, none, never, now := f.examplesOf("m"), new(sluicev1.Names), timestamppb.New(time.Time{}), timestamppb.Now()
	for name, r := range map[string]*sluicev1.ForgetRequest{
		"ids": {Ids: none, Until: now}, "users": {Users: none, Until: now}, "producers": {Producers: none, Until: now},
		"since": {Since: never, Until: now}, "until": {Since: new(timestamppb.Timestamp), Until: never},
	} {
		r.Model = "m"
		_, err := c.History().Forget(t.Context(), r)
		wantStatus(t, err, codes.InvalidArgument, name+" is empty")
	}
	if left := f.examplesOf("m"); left != learned {
		t.Errorf("%d of %d examples are left", left, learned)
	}
}

func TestSuspectsComeFirstInReviewUntilTheyGetALabel(t *testing.T) {
	t.Parallel()
	c, examples := startRemembering(t, 300, 0)
	_, err := c.Models().UpdateModel(t.Context(), &sluicev1.UpdateModelRequest{Model: "m", History: new(sluicev1.HistorySettings)})
	noError(t, err)
	give := func(items ...*sluicev1.FeedbackItem) {
		_, err := c.Inbox().Feedback(t.Context(), &sluicev1.FeedbackRequest{Model: "m", Items: items})
		noError(t, err)
	}
	var items []*sluicev1.FeedbackItem
	for i, e := range examples[:200] {
		items = append(items, &sluicev1.FeedbackItem{Id: strconv.Itoa(i), Labels: e.Labels})
	}
	items[7].Labels, items[8].Labels = []string{"slip"}, []string{"rare"}
	give(items...)
	audit, err := c.History().Audit(t.Context(), &sluicev1.AuditRequest{Model: "m", Top: 2, Review: true})
	noError(t, err)
	suspects := func() (ids []string) {
		review, err := c.Inbox().Review(t.Context(), &sluicev1.ReviewRequest{Model: "m", Next: 2, LeaseSeconds: new(uint32(0))})
		noError(t, err)
		for _, item := range review.Items {
			if item.Reason == "suspect" {
				ids = append(ids, item.Document.Id)
			}
		}
		return slices.Sorted(slices.Values(ids))
	}
	if got := suspects(); audit.Queued != 2 || !slices.Equal(got, []string{"7", "8"}) {
		t.Errorf("queued %d, and review began with %q", audit.Queued, got)
	}
	give(&sluicev1.FeedbackItem{Id: "7", Labels: examples[7].Labels}, items[8])
	if got := suspects(); got != nil {
		t.Errorf("%q are still suspect, though one was corrected and one confirmed", got)
	}
}

func TestAHistoryHasMetrics(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	c := f.connect()
	_, err := c.Models().CreateModel(t.Context(), &sluicev1.CreateModelRequest{Model: "m", History: new(sluicev1.HistorySettings)})
	noError(t, err)
	_, err = c.History().Challenge(t.Context(), &sluicev1.ChallengeRequest{Model: "m"})
	noError(t, err)
	f.teach("m")
	described, err := c.Models().GetModel(t.Context(), &sluicev1.GetModelRequest{Model: "m"})
	noError(t, err)
	_, page := f.request(http.MethodGet, "/metrics", "")
	for _, line := range []string{fmt.Sprint(`history_examples{model="m"} `, described.Model.Examples), `history_passed_examples{model="m"} 0`, `challenger_verdict{model="m"} 0`} {
		if !strings.Contains(page, "sluice_"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}
