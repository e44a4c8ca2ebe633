package corpus

import (
	"slices"

	"github.com/sluice/sluice/internal/vectorize"
)

// LabelWeights lists the terms that speak most for one of a model's labels.
type LabelWeights struct {
	Label string      `json:"label"`
	Terms []TermCount `json:"terms"`
}

// weights reads the model through the census's terms. A bucket's weight is credited to
// its commonest term, or a rare one would shine with a weight that another earned.
func (c *census) weights(top int) []LabelWeights {
	m := c.pipeline.Model
	labels := m.Info().Labels
	owners := vectorize.NewPerBucket(c.pipeline.Buckets()) // a term's number plus one
	for number, t := range c.terms {
		if owner := owners.Get(t.bucket); owner == 0 || c.totals[number].documents > c.totals[owner-1].documents {
			owners.Add(t.bucket, uint32(number+1)-owner)
		}
	}
	strongest := slices.Repeat([]leaders[int]{{k: top}}, len(labels))
	for number, t := range c.terms {
		if int(owners.Get(t.bucket)) != number+1 || !t.listed() {
			continue
		}
		weights, value := m.Weights(t.bucket), float64(t.sign)*float64(m.Factor(t.bucket))
		// Where labels compete, only a weight's distance from the others' matters.
		var mean float64
		if !c.pipeline.Settings.Learner.MultiLabel {
			for _, weight := range weights {
				mean += float64(weight) / float64(len(weights))
			}
		}
		for label := range min(len(weights), len(labels)) {
			strongest[label].offer(number, (float64(weights[label])-mean)*value)
		}
	}
	all := make([]LabelWeights, len(labels))
	for i, label := range labels {
		all[i] = LabelWeights{Label: label.Name, Terms: []TermCount{}}
		for _, leader := range strongest[i].sorted() {
			term := c.report(leader.item, c.totals[leader.item])
			term.Weight = leader.score
			all[i].Terms = append(all[i].Terms, term)
		}
	}
	return all
}
