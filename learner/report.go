package learner

import (
	"github.com/sluice/sluice/learner/internal/monitor"
	"github.com/sluice/sluice/learner/internal/weights"
)

// A Report describes a learner. Its qualities are test-then-train figures:
// each example was scored before it was learned, and repeats are left out.
type Report struct {
	// Examples includes the Corrections, and the Repeats of documents learned before.
	Examples, Corrections, Repeats uint64
	// Recent covers the last one to two thousand examples.
	Overall, Recent Quality
	// These split Recent by whether an example was nearly an earlier one.
	RecentNearCopies, RecentNovel Quality
	// Picked says that many recent examples seem to have been chosen by their label or
	// for being mistakes, so that Recent is no guide.
	Picked         bool
	LeastRelevance float64
	// Curve has the quality of each stretch of examples; here Examples counts
	// those up to the stretch's end.
	Curve                []Quality
	Drift                Drift
	Buckets, BucketsUsed uint64
}

type (
	// Quality has the Accuracy and LogLoss over some Examples.
	Quality = monitor.Quality
	// Drift says whether the stream is Drifting, in how many Events it has, and the
	// LastExample at which it began to.
	Drift = monitor.Drift
	// A LabelReport has one label's Examples, Precision, Recall, RecentPrecision and RecentRecall.
	LabelReport = monitor.LabelReport
)

// Report describes the learner as it stands.
func (l *Learner) Report() Report {
	m := &l.monitor
	nearCopies, novel := m.RecentParts()
	return Report{
		Repeats: m.Repeats, RecentNearCopies: nearCopies, RecentNovel: novel, Picked: m.Picked(), LeastRelevance: l.scope.Least,
		Examples: l.examples, Corrections: m.Corrections, Overall: m.Overall(), Recent: m.Recent(), Curve: m.Curve(), Drift: m.Drift(),
		Buckets: uint64(l.weights.Buckets()), BucketsUsed: uint64(l.weights.Used()),
	}
}

// LabelReport describes one label.
func (l *Learner) LabelReport(k int) LabelReport { return l.monitor.Label(k, l.labels[k].examples) }

// Examples returns how many were learned.
func (l *Learner) Examples() uint64 { return l.examples }

// Labels returns how many the learner knows.
func (l *Learner) Labels() int { return len(l.labels) }

// Dimensions returns the length of the vectors learned, or 0 before the first.
func (l *Learner) Dimensions() int { return l.encoder.Dimensions() }

// Threshold returns the probability from which a multi-label learner's labels
// apply when no threshold is set.
func (l *Learner) Threshold() float64 { return l.monitor.Threshold }

// LeastRelevance returns the relevance below which an input is off the learner's topic.
func (l *Learner) LeastRelevance() float64 { return l.scope.Least }

// Factor returns the multiplier that the document counts give a bucket.
func (l *Learner) Factor(bucket uint32) float32 {
	w := &l.weights
	return l.config.Weighting.Factor(w.DocumentsAt(w.Find(bucket)), w.Documents)
}

// Weights returns a bucket's weight for each label.
func (l *Learner) Weights(bucket uint32) []float32 {
	return l.weights.Row(new(weights.Sample), l.weights.Find(bucket))
}

// Documents returns how many of the documents learned have had a bucket.
func (l *Learner) Documents(bucket uint32) uint32 {
	return l.weights.DocumentsAt(l.weights.Find(bucket))
}

// MemoryBytes returns about how much memory the learner holds.
func (l *Learner) MemoryBytes() int64 {
	const fixed, perLabel = 16 << 10, 256
	return int64(fixed+perLabel*len(l.labels)+l.encoder.Bytes()+l.centroids.Bytes(l.encoder.Dimensions())+l.prototypes.Bytes()+l.kept.Bytes()+l.rulings.Bytes()) + l.weights.Bytes()
}
