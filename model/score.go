package model

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model/internal/seen"
)

// A scorer is the working memory of one scoring call.
type scorer struct {
	hashing hashing.Scratch
	learner learner.Scratch
	input   learner.Input
	hashed
	checker    checker
	places     fieldPlaces
	given      document.Batch
	comparison comparison
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// Score classifies one document, and changes nothing.
func (m *Model) Score(doc document.Document, opts document.ScoreOptions) document.Prediction {
	var one [1]document.Prediction
	return m.ScoreBatch(one[:0], []document.Document{doc}, opts)[0]
}

// ScoreBatch appends each document's prediction to dst.
func (m *Model) ScoreBatch(dst []document.Prediction, docs []document.Document, opts document.ScoreOptions) []document.Prediction {
	s := scorers.Get().(*scorer)
	dst = slices.Grow(dst, len(docs))
	for len(docs) > 0 {
		first := len(dst)
		n := nextRun(&s.given, 0, len(docs), func(i int) { s.given.AddDocument(&docs[i]) })
		// The answers must refer to the caller's strings, not to the copies.
		dst = m.score(dst, s, &s.given, 0, n, opts, func(row int) document.Document { return docs[row] })
		for i := range n {
			dst[first+i].ID = docs[i].ID
		}
		docs = docs[n:]
	}
	scorers.Put(s)
	return dst
}

// ScoreRows is ScoreBatch for a batch's rows, from one up to another. The
// predictions' ids and explanations share the batch's memory.
func (m *Model) ScoreRows(dst []document.Prediction, rows *document.Batch, from, to int, opts document.ScoreOptions) []document.Prediction {
	s := scorers.Get().(*scorer)
	dst = m.score(slices.Grow(dst, to-from), s, rows, from, to, opts, rows.Document)
	scorers.Put(s)
	return dst
}

func (m *Model) score(dst []document.Prediction, s *scorer, rows *document.Batch, from, to int, opts document.ScoreOptions, toExplain func(row int) document.Document) []document.Prediction {
	s.checker.start(m, rows)
	s.places.start(rows)
	onlyText := rows.OnlyText()
	// The size of a category says little about the work.
	plainEvents := !onlyText && s.checker.surelyDocuments(rows.Outline(from, to), from, to) && !rows.HasKind(document.KindText, document.KindURL)
	for from < to {
		first, end := len(dst), from
		s.invalid = s.invalid[:0]
		for work := 0; end < to && work < turnFeatures; end++ {
			dst = append(dst, document.Prediction{})
			p := &dst[len(dst)-1]
			p.ID = rows.ID(end)
			if onlyText {
				work += perDocument + len(rows.Text(end))/2
				continue
			}
			fields, _ := rows.Fields(end)
			if work += perDocument + len(fields) + m.featurizer.Pairs(len(fields)); plainEvents {
				work += len(rows.Text(end)) / 2
				continue
			}
			if p.Err = s.checker.document(end); p.Err != nil {
				s.invalid = append(s.invalid, document.Rejection{Index: end, Err: p.Err})
			}
			work += s.checker.layout.TextBytes(rows, end)/2 + len(rows.Vector(end))
		}
		s.hash(m.featurizer, rows, from, end, &s.hashing)
		for i, reasons := range m.scoreTurn(dst[first:], rows, from, opts, s) {
			if reasons != nil {
				dst[first+i].Explanation = m.explain(new(toExplain(from+i)), reasons, &opts)
			}
		}
		from = end
	}
	s.checker.rows, s.input.Dense = nil, nil
	return dst
}

// scoreTurn fills in the predictions of the rows that s has hashed. It returns the
// reasons asked for, which are put into words outside the lock.
func (m *Model) scoreTurn(predictions []document.Prediction, rows *document.Batch, from int, opts document.ScoreOptions, s *scorer) (all []*reasons) {
	if opts.Explain {
		all = make([]*reasons, len(predictions))
	}
	m.turn.RLock()
	defer m.turn.RUnlock()
	s.comparison.start(rows)
	var k marker
	for i := range predictions {
		p, row := &predictions[i], from+i
		s.give(&s.input, i)
		if p.Err == nil {
			p.Err = cmp.Or(m.checkInputs(rows, row, &s.places), m.checkDimensions(rows.Vector(row)))
		}
		if p.Err != nil {
			continue
		}
		m.inputs.fill(&s.input, rows, row, &s.places)
		verdict := m.learner.Score(&s.input, &s.learner)
		s.comparison.update(m, rows, row)
		m.answer(p, verdict, opts.Top, &s.comparison)
		checkRelevance(p, verdict, m.learner.LeastRelevance(), func() float64 {
			if !k.hasText(rows, row) {
				return 0
			}
			var sketch seen.Sketch
			sketch.Set(s.input.Features)
			return m.sketches.Share(&sketch)
		})
		if opts.Recognize {
			fingerprint := k.fingerprint(rows, row, s.input.Features)
			p.Learned = fingerprint != 0 && m.fingerprints.Has(fingerprint)
		}
		if opts.Explain && verdict.Best >= 0 {
			if all[i], p.Err = m.reasons(s, verdict, opts.Against); p.Err != nil {
				*p = document.Prediction{ID: p.ID, Err: p.Err}
			}
		}
	}
	return all
}

func (m *Model) answer(p *document.Prediction, v *learner.Verdict, top int, inputs *comparison) {
	p.Evidence, p.Mismatch, p.Unsure = v.Evidence*inputs.agreement, inputs.mismatch, true
	if v.Best < 0 {
		return
	}
	p.Label, p.Probability = m.labels.list[v.Best].name, v.Probability(v.Best)
	p.Relevance = v.Relevance() * inputs.agreement
	p.Unsure = v.Labels() < 2 || v.Evidence == 0 || !m.clears(v.Best, p.Probability)
	if top > 0 {
		p.Scores = m.likeliest(v, top, nil)
	}
	if m.settings.Learner.MultiLabel {
		applies := func(k int) bool { return m.clears(k, v.Probability(k)) }
		for _, score := range m.likeliest(v, v.Labels(), applies) {
			p.Labels = append(p.Labels, score.Label)
		}
	}
}

// checkRelevance makes an answer that is off the model's topic unsure. The words of a text that
// was taught once may be lost among chance hits, so there the known share of its sketch is evidence too.
func checkRelevance(p *document.Prediction, v *learner.Verdict, least float64, known func() float64) {
	if p.Relevance >= least || v.Evidence == 0 {
		return
	}
	gain := max(known()/v.Evidence, 1)
	p.Evidence, p.Relevance = min(p.Evidence*gain, 1), min(p.Relevance*gain, 1)
	p.Unsure = p.Unsure || p.Relevance < least
}

// thresholdOf returns the threshold in force: the one that is set, or a precision target's if that is higher.
func (m *Model) thresholdOf(k int) float64 { return max(m.floorOf(k), m.goalOf(k).Threshold) }

func (m *Model) floorOf(k int) float64 {
	if own := m.labels.list[k].threshold; own > 0 {
		return own
	}
	return m.sharedThreshold()
}

func (m *Model) sharedThreshold() float64 {
	if m.threshold == 0 && m.settings.Learner.MultiLabel {
		return m.learner.Threshold()
	}
	return m.threshold
}

// likeliest returns the top labels, best first: of all, or of those wanted.
func (m *Model) likeliest(v *learner.Verdict, top int, wanted func(k int) bool) []document.LabelScore {
	// A word holds a chance above its label, which sorts quickly. In a tie the best
	// guess comes first, and then the older label.
	var room [128]uint64
	ranks, floor := room[:0], uint64(0)
	top = min(top, v.Labels())
	trim := func() {
		if slices.Sort(ranks); len(ranks) >= top {
			ranks = append(ranks[:0], ranks[len(ranks)-top:]...)
			floor = ranks[0]
		}
	}
	for k := range v.Labels() {
		rank := uint64(math.Float32bits(v.Chance(k)))<<32 | uint64(learner.MaxLabels-k)
		if k == v.Best {
			rank |= 1 << 31
		}
		if rank > floor && (wanted == nil || wanted(k)) {
			if ranks = append(ranks, rank); len(ranks) == 2*top {
				trim()
			}
		}
	}
	if trim(); len(ranks) == 0 {
		return nil
	}
	scores := make([]document.LabelScore, len(ranks))
	for i := range scores {
		k := learner.MaxLabels - int(ranks[len(ranks)-1-i]%(1<<31))
		scores[i] = document.LabelScore{Label: m.labels.list[k].name, Probability: v.Probability(k)}
	}
	return scores
}
