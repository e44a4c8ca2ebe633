package corpus

// LabelWeights lists the terms that speak most for one of a model's labels.
type LabelWeights struct {
	Label string      `json:"label"`
	Terms []TermCount `json:"terms"`
}

// weights reads the model through the census's terms. A bucket's weight is credited to
// its commonest term, or a rare one would shine with a weight that another earned.
func (c *Census) weights(top int) []LabelWeights {
	m := c.pipeline.Model
	labels := m.Info().Labels
	owners := map[uint32]*censusTerm{}
	for i := range c.terms {
		if t := &c.terms[i]; owners[t.bucket] == nil || t.documents > owners[t.bucket].documents {
			owners[t.bucket] = t
		}
	}
	strongest := make([]leaders[*censusTerm], len(labels))
	for i := range strongest {
		strongest[i].k = top
	}
	for i := range c.terms {
		t := &c.terms[i]
		if owners[t.bucket] != t || !t.listed() {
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
			strongest[label].offer(t, (float64(weights[label])-mean)*value)
		}
	}
	all := make([]LabelWeights, len(labels))
	for i, label := range labels {
		all[i] = LabelWeights{Label: label.Name, Terms: []TermCount{}}
		for _, leader := range strongest[i].sorted() {
			term := leader.item.report(leader.item.tally)
			term.Weight = leader.score
			all[i].Terms = append(all[i].Terms, term)
		}
	}
	return all
}
