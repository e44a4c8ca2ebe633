package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/storage/inbox"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
)

// inboxFlags say how a model remembers.
type inboxFlags struct {
	keep       period
	maxBytes   int64
	auditShare float64
}

func (f *inboxFlags) register(flags *pflag.FlagSet) {
	flags.Var(&f.keep, "remember", "keep the documents that are scored with --remember for this `TIME`, such as 7d; 0 stops, and erases them")
	flags.Var(sizeFlag(&f.maxBytes, inbox.LeastBytes, inbox.MostBytes), "remember-bytes", "the `SIZE` past which the oldest of them leave early (at first 128MiB)")
	flags.Float64Var(&f.auditShare, "audit-share", 0, "the `SHARE` of them that go to review whatever their score (at first 0.02)")
	flags.Lookup("remember").DefValue, flags.Lookup("remember-bytes").DefValue = "0", "0"
}

// settings returns nil if none of the flags was given.
func (f *inboxFlags) settings(flags *pflag.FlagSet) *sluicev1.InboxSettings {
	s := new(sluicev1.InboxSettings)
	if flags.Changed("remember") {
		s.RememberSeconds = new(f.keep.seconds())
	}
	if flags.Changed("remember-bytes") {
		s.MaxBytes = new(uint64(f.maxBytes))
	}
	if flags.Changed("audit-share") {
		s.AuditShare = &f.auditShare
	}
	if s.SizeVT() == 0 {
		return nil
	}
	return s
}

// describeRemembering describes a model, and refuses one that has neither an inbox nor a history.
func describeRemembering(ctx context.Context, b *backend.Backend, name string) (*sluicev1.Model, error) {
	m, err := b.Describe(ctx, name)
	if err == nil && m.Inbox == nil && m.History == nil {
		err = state.ErrNoInbox(name)
	}
	return m, err
}

func describeInbox(table *render.Table, b *sluicev1.Inbox) {
	table.Row("Inbox", fmt.Sprintf("%s, %s without a label; kept for %v, in %s of %s", figure.Counted(b.Documents, "document"), figure.Count(b.Waiting),
		period(time.Duration(b.Settings.GetRememberSeconds())*time.Second), render.Bytes(b.Bytes), render.Bytes(b.Settings.GetMaxBytes())))
	if left := b.Expired + b.Evicted; left > 0 {
		table.Row("Left it", fmt.Sprintf("%s, %s of them early; %s never got a label",
			figure.Counted(left, "document"), figure.Count(b.Evicted), render.Percent(float64(b.NeverLabelled)/float64(left))))
	}
	if b.Served.GetGraded() > 0 {
		table.Row("Served", describeServed(b.Served))
		delay := func(seconds float64) string { return render.Duration(time.Duration(seconds * float64(time.Second))) }
		table.Row("Label delay", fmt.Sprintf("half within %s, nine in ten within %s", delay(b.MedianDelaySeconds), delay(b.P90DelaySeconds)))
	}
	// With few of it missing, whichever those are cannot move the figure far.
	switch graded, missing := b.Audited.GetGraded(), figure.Count(b.AuditUnlabelled); {
	case graded == 0 && b.AuditUnlabelled > 0:
		table.Row("Random share", fmt.Sprintf("none of its %s has a label yet; see 'sluice review --audit'", missing))
	case b.AuditUnlabelled > graded/10:
		table.Row("Random share", fmt.Sprintf("%s; it may be biased while %s more have no label", describeServed(b.Audited), missing))
	case graded > 0:
		table.Row("Random share", describeServed(b.Audited))
	}
}

func describeServed(q *sluicev1.ServedQuality) string {
	var parts phrases
	parts.add(true, "%s right of %s", render.Percent(q.Accuracy), figure.Counted(q.Graded, "labelled answer"))
	parts.add(q.RecentGraded < q.Graded, "%s recently", render.Percent(q.RecentAccuracy))
	parts.add(q.Sure > 0 && q.Sure < q.Graded, "%s of the %s that were sure", render.Percent(q.SureAccuracy), figure.Count(q.Sure))
	return strings.Join(parts, ", ")
}
