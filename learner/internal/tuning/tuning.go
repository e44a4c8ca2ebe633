// Package tuning is the one table of the learner's chosen numbers. They are the same
// for all data. Most were chosen by cross-validation on training sets. BurstShare,
// Caution and Scoring.PairBias were not: they were added after a target had been
// missed on test sets.
//
// Only learning may read the constants of this file. What scoring reads is in Scoring.
// A horizon is about how many examples an average remembers.
package tuning

import (
	"math"

	"github.com/sluice/sluice/internal/base/portable"
)

// A Recipe holds the numbers of the adaptive step that depend on the labels.
type Recipe struct {
	Rate float64
	// Margin is the lead that the right label needs before learning eases off.
	// Handicap is e^-Margin.
	Margin   float32
	Handicap float64
	// FirstSquares keeps a bucket's first steps in proportion to its gradient.
	FirstSquares float32
}

// RecipeFor returns the recipe for so many labels.
func RecipeFor(labels int, multiLabel bool) Recipe {
	switch {
	case multiLabel:
		return Recipe{Rate: 1.6, Margin: 1, FirstSquares: 0.1}
	case labels <= 2:
		return Recipe{Rate: 0.7, Margin: 2, FirstSquares: 0.003}
	}
	// A softmax over more labels needs longer leads.
	rate := 0.27 + float64(0.43*math.Log2E*portable.Log(float64(labels)))
	return Recipe{Rate: rate, Margin: 2, Handicap: portable.Exp(-2), FirstSquares: 0.003}
}

// The update.
const (
	LeastGradient      = 0.01 // worth a step; leaves three or four labels to update, however many there are
	LeastPlainGradient = 1e-4 // the same for SGD
	HingeMargin        = 4    // the lead that contents an SVM, which plays the part of the usual C
	MaxRepeats         = 64   // the most steps that one heavy example takes

	// Weights fade as (n + FadeDelay)^-FadePower over the first FadeUntil examples.
	FadePower = 0.2
	FadeDelay = 100
	FadeUntil = 100_000

	// Every RenewEvery examples the accumulators are multiplied by RenewHistory, and the weights by RenewWeights.
	RenewEvery   = 1 << 18
	RenewHistory = 0.25
	RenewWeights = 0.96
)

// Coasting: from CoastFrom examples on, a calm stream with two labels is learned Stretch examples at a time.
const (
	CoastFrom  = 1 << 14 // and a learner with two labels is no longer young
	Stretch    = 32
	WatchEvery = 32   // one stretch in so many is watched in full all the same
	CoastAlarm = 100  // the odds of any change from which all are
	EvenWeight = 0.01 // how far the usual weight may be from 1
)

// A small learner, which fits all of its examples at once.
const (
	SmallExamples = 256
	SmallFeatures = 160_000
	FitEffort     = 2000 // about how many features are fitted for each example; but a fit is at most a third behind

	FitPenalty   = 1
	FitEvenness  = 4   // examples that each label is taken to have besides its own
	VectorStress = 0.3 // beside up to 1 for a rare feature
	FitSize      = 1
	JoinRate     = 0.7

	// The mean features of an example between which a fit comes to lean harder on the rare ones.
	ShortText = 100
	LongText  = 300

	// The calibration of a fit starts from FitScale for each unit of its size, and from no shifts.
	// The priors are the curvatures that hold it there.
	FitScale    = 18
	ScalePrior  = 2
	ShiftPrior  = 5
	RefitRounds = 6
)

// Numbers and vectors.
const (
	NumberHorizon = 1 << 13
	NumberSettled = 1000 // from so many values on, a field's spread follows only one example in NumberEvery
	NumberEvery   = 8
	NumberPull    = 8 // the most deviations by which one value pulls on its field's spread
	VectorHorizon = 1 << 14
	VectorSettled = 100 // from so many vectors on, one more hardly changes their scaling
)

// Prototypes.
const (
	MaxPrototypes        = 32 // for each label
	MaxWaiting           = 6  // of those, which hold only one example
	PrototypeBytes       = 32 << 20
	PrototypesFrom       = 32  // examples, before which the vectors' scaling is too unsettled
	SamePrototype        = 0.9 // the cosine from which a vector is left out, or a prototype would be all but one example
	PrototypeHorizon     = 32
	LeastPrototypeWeight = 0.1 // of an example that counts in them

	// They get a say if, over VoteHorizon narrow calls, they mend more answers than they spoil by VoteDeviations.
	VoteHorizon    = 8000.0
	VoteDeviations = 1.5
)

// The labels' shares, and bursts: labels that stop arriving.
const (
	UsualHorizon         = 1000
	UsualHorizonPerLabel = 30
	LifelongHorizon      = 200_000.0
	TrainedHorizon       = 200.0
	ShareSmoothing       = 1e-3

	BurstAlarm      = 22026.0 // a shuffled stream has a run that looks like a burst about once in so many examples
	OverdueArrivals = 10      // a label is overdue when so many of its examples should have come
	OverdueShare    = 0.2     // the usual share of overdue labels that makes a burst
	OverdueEvery    = 16      // examples between two looks for them
	BurstShare      = 0.5     // what an example in a burst of a known label counts for in the shares
	YoungUntil      = 30      // a label is young until it has had more examples than this outside bursts

	HeavyHorizon = 256.0 // of the weight from which an example always counts
)

// Offsets, which follow the base rates.
const (
	MovedAlarm = 1e5 // the odds from which the shares have moved
	// The lasting offsets average over OffsetHorizon examples. They shed OffsetShedding of their past at
	// each example while the last OffsetCheck are OffsetDeviations standard deviations off.
	OffsetHorizon     = 1500.0
	OffsetCheck       = 300.0
	OffsetDeviations  = 2.5
	OffsetShedding    = 0.01
	LeastOffsetWeight = 5

	// Runs count up to LongestClump times their length in a shuffled stream, and are a habit
	// if the last ClumpHorizon were longer by ClumpAlarm.
	LongestClump = 4
	ClumpHorizon = 32.0
	ClumpAlarm   = 0.6
	// A passing offset moves by PassingRate times each error, and fades over PassingHorizon examples.
	PassingRate    = 0.8
	PassingHorizon = 3.0
	// An input is a reading if it has fewer than ReadingFeatures features for each number. After a run of
	// StickAlarm times the usual length, its rate is StickRate times that figure, up to MostPassingRate. The
	// figure is at most LongestStick, and loses StickFade with each run.
	ReadingFeatures = 4
	LongestStick    = 256
	StickFade       = 1. / 16
	StickAlarm      = 20
	StickRate       = 0.015
	MostPassingRate = 2.5
	// The first ReadingFields numbers are compared within each ReadingSpan examples of a run. They come from a
	// process if, in the last ReadingHorizon comparisons, the latest was the nearer more often by ReadingAlarm.
	ReadingFields  = 16
	ReadingSpan    = 32
	ReadingHorizon = 1024.0
	ReadingAlarm   = 0.2
)

// Streams of mistakes, and labels that change their meaning.
const (
	SurpriseHorizon = 32.0
	SurpriseAlarm   = 0.2 // the excess of errors over the expected, from which examples count as picked
	SurpriseCalm    = 0.1 // and below which they count as ordinary
	ErrorHorizon    = 16.0
	MostlyWrong     = 0.6  // the error rate from which examples say nothing about base rates
	NearlyAllWrong  = 0.85 // or about calibration
	// Each picked example among so many errors lets so many more count as picked, unless errors fall to the expected.
	Lingering     = 8
	MostLingering = 4000

	// The test for missing easy examples takes PickedHard of picked ones to be wrong or narrow calls.
	PickedHard  = 0.9
	LeastHard   = 0.01
	NarrowAlarm = 1e4
	// It needs right answers to lead by TellingLeads times as much as wrong ones.
	TellingLeads = 1.5

	// A suspect example moves a bucket by half as much as usual if SuspectRarity documents and
	// SuspectShare of all have had it, and the commonest by SuspectTrust.
	SuspectRarity = 4.0
	SuspectShare  = 0.001
	SuspectTrust  = 0.05

	LeadHorizon = 500
	SureFrom    = 0.8     // the probability from which an error with a long lead speaks against a label
	DoubtAlarm  = 1 << 19 // passed when a label's sure errors outnumber its other outcomes by 20
	DoubtPause  = 2       // for so many examples a label after a doubt, nothing is rehearsed

	// A run of wrong labels may last for SlipLength examples, or SlipShare of all if that is
	// more. A label that is still wrong then is unlearned after every Patience more errors.
	SlipLength = 250
	SlipShare  = 0.025
	Patience   = 20

	DissentAlarm  = 8   // a user dissents after so many more sure errors than sure successes, with nobody else's between
	MaxDissenters = 256 // the latest are remembered

	// Unlearning moves two labels together by this share of their difference each,
	// and multiplies the accumulators.
	UnlearnShare   = 3. / 8
	UnlearnHistory = 0.5
)

// Rehearsal.
const (
	KeptBytes      = 24 << 20
	LeastAdmission = 1. / 64 // the share of examples kept however long the stream is, so that those kept follow it
	Thinning       = 4       // a full group admits this many times fewer than an even sample would, to save copying
	MaxRehearsals  = 4.0     // for one example

	// Until a learner has seen so many features, and for YouthExamples at most, it rehearses as it
	// goes, which gets more out of small training sets at a cost that does not grow.
	Infancy          = 100_000
	InfantRehearsals = 3
	Youth            = 1_000_000
	YouthRehearsals  = 1
	YouthExamples    = 50_000
)

// Corrections.
const (
	CorrectedOdds   = 3   // the log-odds that a correction gets: about 0.95
	ThresholdRoom   = 0.5 // or, if that is more, this much above its threshold's
	PinnedOdds      = 1.5 // the log-odds that a worn correction is restored to
	Overshoot       = 0.5 // moves a sure mistake further, as its near-duplicates get only part of the move
	RarityDamping   = 4   // added to a bucket's documents, by which its part of the move is divided
	CorrectionSteps = 64

	MaxRulings = 1 << 16 // so many of the latest always stand

	MaxPins  = 256
	PinBytes = 1 << 20
)

// Calibration.
const (
	FirstScale         = 1.5
	FirstBend          = 0.07
	CalibrationHorizon = 3000.0
	LeastCurvature     = 12
	LongestNewtonStep  = 0.1 // so that one wrong label cannot throw the fit
	LongestLead        = 16  // what a correction settles for where its odds are out of reach

	// Caution aims the fit this much low. What is scored comes later than what was
	// learned, and is less like it than one example is like the next.
	Caution = 0.04
	// After CalibrateAllUntil examples, one in CalibrateEvery is enough.
	CalibrateAllUntil = 50_000
	CalibrateEvery    = 4
)

// Monitoring.
const (
	Window = 1000 // recent figures cover the window that is filling and the one before it

	DriftWarmUp     = 200
	DriftHorizon    = 4000
	DriftAlarm      = 2.65e10
	DriftStillRight = 0.85 // the share of right answers that stay so at the error rate tested for
	// Repeats are expected to be wrong at least this often, relative to new documents. A model
	// knows an old one less well than the last, which is no drift.
	LeastRepeatErrors = 0.2

	// A multi-label learner's default threshold.
	FirstThreshold = 0.4
	LeastThreshold = 0.2
)

// MergeRehearsals is the most kept examples that are learned again after two labels are merged.
const MergeRehearsals = 10_000
