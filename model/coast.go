package model

import (
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/learner"
)

// coastFeatures is about how many features coast together: so few that their slots stay in the cache.
const coastFeatures = 1024

// coast is learn for the plain examples that begin some valid rows, while the learner coasts. It
// returns where it stopped. A prediction is for the first row, which then goes alone.
func (m *Model) coast(p *Prepared, from, to int, prediction *document.Prediction) (end int) {
	if m.plain == nil {
		m.plain = make([]learner.Plain, learner.Stretch)
	}
	if prediction != nil {
		to = min(to, from+1)
		m.compareInputs(p.rows, from)
	}
	p.fetch(from-p.from+learner.Stretch, to-from)
	rows, before, known := p.rows, m.learner.Examples(), 0.0
	for end = from; end < to && p.Start(end-p.from)-p.Start(from-p.from) < coastFeatures; end++ {
		e, labels := &m.plain[end-from], rows.Labels(end)
		if p.give(&e.Input, end-p.from); len(e.Features) == 0 || len(labels) != 1 || !rows.Ordinary(end) {
			break
		}
		k, cached := p.labels.Get(labels[0])
		if !cached {
			// A new label is left to learn, which gives it to the learner within the same turn.
			if k, cached = m.labels.find(rows.LabelNames()[labels[0]]); !cached {
				break
			}
			p.labels.Put(labels[0], k)
		}
		m.inputs.observe(rows, end, &p.places)
		if p.places.fill(&e.Input, rows, end); m.learner.Ruled(&e.Input) {
			break
		}
		e.Label = k
		e.Repeat, known = m.remember(p, end, before+uint64(end-from))
		e.NearCopy = known > 0
	}
	if end == from {
		return end
	}
	m.target.Repeat = m.plain[end-from-1].Repeat // for Grade
	if prediction != nil {
		m.predict(prediction, m.learner.Foresee(&m.plain[0].Input), m.learner.LeastRelevance(), known)
	}
	m.learner.Coast(m.plain[:end-from])
	return end
}
