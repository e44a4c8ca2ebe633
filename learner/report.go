package learner

// A Report describes a learner. Its qualities are test-then-train figures:
// each example was scored before it was learned, and corrections are left out.
type Report struct {
	// Examples includes the Corrections.
	Examples, Corrections uint64
	// Recent covers the last one to two thousand examples.
	Overall, Recent Quality
	// Curve has the quality of each stretch of examples; here Examples counts
	// those up to the stretch's end.
	Curve                []Quality
	Drift                Drift
	Buckets, BucketsUsed uint64
}

// Quality is how well examples were predicted.
type Quality struct {
	Examples uint64
	// Accuracy is, for a multi-label learner, the share of the examples whose
	// likeliest label was among theirs.
	Accuracy float64
	LogLoss  float64
}

// Drift tells whether the stream has stopped agreeing with what was learned.
type Drift struct {
	// Drifting is set while errors stay well above their usual rate.
	Drifting bool
	// Events counts how often they rose so, most recently at LastExample.
	Events, LastExample uint64
}

// A LabelReport has one label's test-then-train figures.
type LabelReport struct {
	Examples                      uint64
	Precision, Recall             float64
	RecentPrecision, RecentRecall float64
}

func (s score) quality(plus score) Quality {
	s.add(plus)
	return Quality{s.examples, ratio(s.right, s.examples), s.loss / float64(max(s.examples, 1))}
}

// Examples returns how many were learned.
func (l *Learner) Examples() uint64 { return l.monitor.examples }

// Report describes the learner as it stands.
func (l *Learner) Report() Report {
	m := &l.monitor
	r := Report{
		Examples: m.examples, Corrections: m.corrections,
		Overall: m.closed.quality(m.filling), Recent: m.last.quality(m.filling),
		Drift:   Drift{m.drift.drifting, m.drift.events, m.drift.lastExample},
		Buckets: uint64(l.buckets), BucketsUsed: uint64(l.used),
	}
	var examples uint64
	for _, stretch := range m.curve {
		point := stretch.quality(score{})
		examples += point.Examples
		point.Examples = examples
		r.Curve = append(r.Curve, point)
	}
	return r
}

// LabelReport describes one label.
func (l *Learner) LabelReport(k int) LabelReport {
	t := l.labels[k].tally
	t.closed.add(t.filling)
	t.last.add(t.filling)
	return LabelReport{
		Examples:  l.labels[k].examples,
		Precision: ratio(t.closed.both, t.closed.predicted), Recall: ratio(t.closed.both, t.closed.actual),
		RecentPrecision: ratio(t.last.both, t.last.predicted), RecentRecall: ratio(t.last.both, t.last.actual),
	}
}
