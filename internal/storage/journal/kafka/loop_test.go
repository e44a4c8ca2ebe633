//go:build kafka

package kafka_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/sluicetest"
	"github.com/sluice/sluice/model"
)

// startLoop takes a model through feedback, a challenger and a forget, each on another node than
// the step before. The function that it returns goes on from there, on nodes that may have only a
// shared snapshot to go by.
func startLoop(t *testing.T, a, b *client.Client) (finish func(nodes ...*sluicetest.Server)) {
	ctx, all := t.Context(), examples(1, 300, 0)
	var documents []document.Document
	var labels []*sluicev1.FeedbackItem
	for i := range all {
		if all[i].ID, all[i].User = strconv.Itoa(i), fmt.Sprint("user", i%3); i >= 200 {
			documents, labels = append(documents, all[i].Document), append(labels, &sluicev1.FeedbackItem{Id: all[i].ID, Labels: all[i].Labels})
		}
	}
	forget := func(c *client.Client, name, user string) *sluicev1.ForgetResponse {
		return must(c.History().Forget(ctx, &sluicev1.ForgetRequest{Model: name, Users: &sluicev1.Names{AnyOf: []string{user}}}))
	}
	must(a.Models().CreateModel(ctx, &sluicev1.CreateModelRequest{Model: "loop", History: &sluicev1.HistorySettings{MaxBytes: 64 << 10}}))
	must(b.Learn(ctx, "loop", all[:200]...))
	must(a.Models().UpdateModel(ctx, &sluicev1.UpdateModelRequest{Model: "loop", Inbox: &sluicev1.InboxSettings{RememberSeconds: new(uint64(3600))}}))
	must(b.ScoreBatch(ctx, "loop", documents, client.ScoreOptions{Remember: true}))
	must(a.Feedback(ctx, &sluicev1.FeedbackRequest{Model: "loop", Items: labels[:50]}))
	must(b.History().Challenge(ctx, &sluicev1.ChallengeRequest{Model: "loop"}))
	if done := forget(a, "loop", "user0"); done.Examples != 84 || done.Documents != 33 || !done.Challenger {
		t.Errorf("forgot %v", done)
	}

	return func(nodes ...*sluicetest.Server) {
		first, last := nodes[0].Client(), nodes[len(nodes)-1].Client()
		if r := must(last.Feedback(ctx, &sluicev1.FeedbackRequest{Model: "loop", Items: labels})); r.Learned != 34 || r.Duplicates != 33 || len(r.Rejected) != 33 {
			t.Errorf("the rest of the feedback gave %v", r)
		}
		must(first.History().Promote(ctx, &sluicev1.PromoteRequest{Model: "loop"}))
		revision := forget(last, "loop", "user1").Revision
		rebuilt := must(first.History().Rebuild(ctx, &sluicev1.RebuildRequest{Model: "loop", NewModel: "rebuilt"})).Model

		never := must(model.New(model.Defaults()))
		never.Learn(slices.DeleteFunc(all, func(e document.Example) bool { return e.User != "user2" })...)
		want := never.Score(documents[0], document.ScoreOptions{}).Probability
		for i, node := range nodes {
			for name, revision := range map[string]uint64{"loop": revision, "rebuilt": rebuilt.Revision} {
				got := describe(t, node, name, revision)
				if got.Digest != describe(t, nodes[0], name, revision).Digest || got.Examples != 100 || must(node.Client().Score(ctx, name, documents[0])).Probability != want {
					t.Errorf("on node %d, %s has %d examples, and differs from the first node's or from one that never saw the others", i, name, got.Examples)
				}
			}
		}
	}
}
