package ingest

import (
	"math"
	"unicode/utf8"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model"
)

const (
	// trialWork bounds a trial, in features: a few hundredths of a second.
	trialWork = 1 << 20
	perRow    = 32
	// The rows are cut into stretches, whose losses are the test's observations. The
	// first are left out, since all models start alike.
	trialStretches = 32
	trialWarmUp    = 8
	leastTrialRows = 10 * trialStretches
	// A gain must be this share of the loss, this much for each row, and this many standard errors.
	leastGain    = 0.02
	leastRowGain = 0.001
	leastT       = 2.5
	// Character n-grams take several times as long, and their lead is largest on the first rows.
	leastCharacterGain = 0.1
	characterPatience  = trialStretches / 2
)

// Advice says what share of the loss a costlier setting saved on so many first rows.
// Gain is 0 if that is slight or may be chance.
type Advice struct {
	Flag string
	Gain float64
	Rows int
}

// A trial finds out whether crossing all fields, or character n-grams for plain texts, would lower a
// model's loss. It learns the first rows twice more, with and without, beside whatever the caller does.
type trial struct {
	settings model.Settings
	rows     document.Batch
	work     int
	done     chan struct{} // nil while it takes rows
	advice   Advice
}

// TryCostlier tries a costlier setting on the rows as a new model learns them. Call result once it has.
func (r *Rows) TryCostlier(target *Target) (result func() Advice) {
	t, next := &trial{settings: target.settings}, r.next
	t.settings.Learner.MultiLabel = r.MultiLabel
	for _, batch := range r.held {
		t.offer(&batch.Batch)
	}
	r.next = func() (*input.Batch, error) {
		batch, err := next()
		if err == nil {
			t.offer(&batch.Batch)
		}
		return batch, err
	}
	return t.result
}

// offer copies as many of the next rows as the trial needs.
func (t *trial) offer(rows *document.Batch) {
	if t.done != nil {
		return
	}
	if h := &t.settings.Hashing; rows.OnlyText() && h.CharNGrams.Max > 0 || h.CrossAll || len(h.Crosses) > 0 {
		t.start()
		return
	}
	n, perFeature := 0, 1+len(rows.LabelNames())/32
	perEightBytes := 1
	if rows.OnlyText() || rows.HasKind(document.KindURL) {
		perEightBytes = 24 // they get character n-grams
	}
	for ; n < rows.Len() && t.work < trialWork; n++ {
		fields, _ := rows.Fields(n)
		paired := min(len(fields), hashing.MaxPairedFields)
		t.work += perFeature * (perRow + len(fields) + paired*(paired-1)/2 + perEightBytes*rows.TextBytes(n)/8 + len(rows.Mail(n)) + len(rows.Vector(n)))
	}
	if t.rows.AppendRange(rows, 0, n); t.work >= trialWork {
		t.start()
	}
}

func (t *trial) start() {
	t.done = make(chan struct{})
	go func() {
		defer close(t.done)
		plain, costlier := t.settings, t.settings
		switch t.advice.Rows = t.rows.Len(); {
		case t.rows.Len() < leastTrialRows:
		case len(t.rows.FieldKeys()) >= 2:
			costlier.Hashing.CrossAll = true
			t.advice.Flag, t.advice.Gain = "--cross all", t.compare(plain, costlier, leastGain, trialStretches)
		case t.rows.OnlyText() && !t.readsInsideWords():
			if plain.Learner.Algorithm == learner.Logistic {
				// It takes the same steps, without the fits and rehearsals that are most of a young model's work.
				plain.Learner.Algorithm, costlier.Learner.Algorithm = learner.SVM, learner.SVM
			}
			costlier.Hashing.CharNGrams = hashing.Range{Min: 3, Max: 5}
			t.advice.Flag, t.advice.Gain = "--char-ngrams 3-5", t.compare(plain, costlier, leastCharacterGain, characterPatience)
		}
	}()
}

// readsInsideWords reports whether most texts get such features already: their infixes,
// their characters as identifiers, or n-grams of a script whose characters are its words.
func (t *trial) readsInsideWords() bool {
	featurizer, err := hashing.New(t.settings.Hashing)
	if err != nil {
		return false
	}
	texts := 0
	for i := range trialStretches {
		inside, outside := 0, 0
		featurizer.EachRawTerm(&document.Document{Text: t.rows.Text(t.rows.Len() * i / trialStretches)}, func(term *hashing.Term) {
			_, first := utf8.DecodeRuneInString(term.Text)
			switch {
			case term.Kind == hashing.KindInfix, term.Kind == hashing.KindChars, term.Kind == hashing.KindWord && first > 2 && first == len(term.Text):
				inside++
			case term.Kind == hashing.KindWord:
				outside++
			}
		})
		texts += branchless.One(inside > outside)
	}
	return 2*texts > trialStretches
}

func (t *trial) result() Advice {
	if t.done == nil {
		t.start()
	}
	<-t.done
	return t.advice
}

// compare is a paired t-test on the stretches' test-then-train losses. From so many stretches
// on, it gives up unless the gain is half of the least that counts.
func (t *trial) compare(plain, costlier model.Settings, least float64, patience int) float64 {
	first, err := model.New(plain)
	second, otherErr := model.New(costlier)
	if err != nil || otherErr != nil {
		return 0 // the real model reports it
	}
	var loss, sum, squares float64
	for i := range trialStretches {
		if i >= patience && sum < least/2*loss {
			return 0
		}
		usual, tried := t.learnStretch(first, i), t.learnStretch(second, i)
		if gain := usual - tried; i >= trialWarmUp {
			loss, sum, squares = loss+usual, sum+gain, squares+gain*gain
		}
	}
	const n = trialStretches - trialWarmUp
	if sum > max(least*loss, leastRowGain*float64(t.rows.Len())) && sum/n > leastT*math.Sqrt(max(squares-sum*sum/n, 0)/(n-1)/n) {
		return sum / loss
	}
	return 0
}

// learnStretch returns the log loss that it added.
func (t *trial) learnStretch(m *model.Model, i int) float64 {
	total := func() float64 {
		overall := m.Info().Overall
		return overall.LogLoss * float64(overall.Examples)
	}
	before := total()
	m.LearnRows(&t.rows, t.rows.Len()*i/trialStretches, t.rows.Len()*(i+1)/trialStretches)
	return total() - before
}
