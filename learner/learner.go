// Package learner turns vectors into probabilities, and learns from one example
// at a time. It knows labels only by number.
//
// The same examples in the same order give the same state, bit for bit, on
// every CPU. Any number of goroutines may score at once, but none while another
// changes the learner.
//
// This package has the update rules. The parts that they work on are below it:
//
//	tuning       every chosen number
//	weights      the weights, the document counts and the kernels
//	features     numbers, users and vectors
//	centroids    the labels' mean vectors, from which answers start
//	regime       what kind of stream an example is part of
//	kept         examples for rehearsal, and pinned corrections
//	rulings      the labels that corrections gave
//	offsets      base rates that have moved
//	calibration  probabilities
//	evidence     how much of an input is known
//	monitor      test-then-train figures and drift
package learner

import (
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/calibration"
	"github.com/sluice/sluice/learner/internal/centroids"
	"github.com/sluice/sluice/learner/internal/evidence"
	"github.com/sluice/sluice/learner/internal/features"
	"github.com/sluice/sluice/learner/internal/kept"
	"github.com/sluice/sluice/learner/internal/monitor"
	"github.com/sluice/sluice/learner/internal/offsets"
	"github.com/sluice/sluice/learner/internal/prototypes"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/rulings"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

type (
	// An Input is a document as the learner sees it.
	Input = features.Input
	// A Number is the value of one of an input's number fields.
	Number = features.Number
	// A Target is what an input should teach.
	Target = features.Target
	// A Verdict is the learner's answer for one input.
	Verdict = calibration.Verdict
)

// A Learner is a linear classifier over hashed buckets.
type Learner struct {
	config Config

	// Scoring reads these.
	constants   tuning.Scoring
	bias        float32
	examples    uint64
	labels      []label
	encoder     features.Encoder
	weights     weights.Matrix
	calibration calibration.Map
	noise       evidence.Noise
	scope       evidence.Scope
	offsets     offsets.Offsets
	rulings     rulings.Book
	centroids   centroids.Centroids
	prototypes  prototypes.Prototypes

	monitor monitor.Monitor

	// Only learning reads these.
	recipe   tuning.Recipe
	stream   regime.Tracker
	regime   regime.Regime // of the last example
	trial    Trial         // likewise
	kept     kept.Reservoir
	random   portable.Random
	coasting coasting
	// owed carries fractions of a rehearsal over to the next example.
	owed float64
	// One scratch keeps the verdict that Learn returns while the other updates.
	scratch, spare Scratch
}

type label struct {
	examples uint64
	// mass sums its examples' weights and, for naive Bayes, terms their features.
	mass, terms float64
}

// Scratch is the working memory of one call. Its zero value is ready, and each
// goroutine needs its own.
type Scratch struct {
	sample  features.Sample
	logits  weights.Logits
	verdict Verdict
	// steps lists the gradient where it is not 0.
	gradient []float32
	steps    []weights.Step
	// adjusted says that the verdict is no longer that of the logits alone.
	adjusted bool
	// blended says that the centroids have a share in the logits, and voted that the vote has moved them.
	blended, voted bool
	vote           prototypes.Vote
	// whole has the entries from before confine.
	whole []weights.Entry
}

// New returns an empty learner for features below 2^bits. Its rows of weights stop
// growing at maxBytes. partsAreEvidence lets features with a value below 1 be
// evidence by themselves, as character n-grams are meant to be.
func New(config Config, bits int, maxBytes int64, partsAreEvidence bool) (*Learner, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	if bits < 1 || bits > MaxBits {
		return nil, document.Errorf(document.Invalid, "bits is %d: a model's table can have at most 2^%d buckets", bits, MaxBits)
	}
	l := &Learner{
		config: config, constants: tuning.NewScoring(partsAreEvidence),
		weights: weights.New(bits, maxBytes, !config.MultiLabel && config.Algorithm != NaiveBayes),
		scope:   evidence.NewScope(), monitor: monitor.New(config.MultiLabel), stream: regime.New(), kept: kept.New(bits),
	}
	l.applyConstants()
	return l, nil
}

// applyConstants sets up an empty learner by l.constants.
func (l *Learner) applyConstants() {
	l.weights.SetIDF(l.config.Weighting.quick(l.constants.IDFBend))
	l.calibration = calibration.New(&l.constants)
	l.followLabels()
}

func (l *Learner) followLabels() {
	l.coasting = coasting{}
	l.recipe = tuning.RecipeFor(len(l.labels), l.config.MultiLabel)
	l.bias = l.constants.BiasFor(len(l.labels), l.config.MultiLabel)
}

func (l *Learner) addLabel() {
	l.labels = append(l.labels, label{})
	l.weights.AddLabel()
	l.monitor.AddLabel()
	l.stream.AddLabel()
	l.kept.AddLabel()
	l.offsets.AddLabel()
	l.followLabels()
}

// RemoveLabel forgets a label. Those after it move down by one.
func (l *Learner) RemoveLabel(k int) {
	l.labels = slices.Delete(l.labels, k, k+1)
	l.weights.RemoveLabel(k)
	l.monitor.RemoveLabel(k)
	l.stream.RemoveLabel(k)
	l.kept.RemoveLabel(k)
	l.offsets.RemoveLabel(k)
	l.rulings.RemoveLabel(k)
	l.centroids.RemoveLabel(k)
	l.prototypes.RemoveLabel(k)
	l.refreshCentroids()
	l.followLabels()
}
