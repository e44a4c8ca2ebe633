package learner

import "math"

// Reasons break one label's logit into parts, which add up to it.
type Reasons struct {
	Logit, Bias float64
	// Features and Numbers have a part for each of the input's. A user's own
	// weight for a feature is included in its part.
	Features, Numbers []float64
	// User is the user's own bias.
	User  float64
	Dense float64
}

// Explain gives the reasons for a verdict's best label. s must be as Score left it.
func (l *Learner) Explain(in *Input, s *Scratch, v *Verdict) Reasons {
	r := Reasons{Features: make([]float64, len(in.Features)), Numbers: make([]float64, len(in.Numbers))}
	pair := len(l.labels) == 2 && !l.config.MultiLabel
	if v.Evidence == 0 {
		p := v.Probability(v.Best)
		r.Logit = math.Log(p)
		if pair || l.config.MultiLabel {
			r.Logit -= math.Log(max(1-p, 1e-15))
		}
		r.Bias = r.Logit
		return r
	}

	// A softmax is the same whatever is added to all logits. With two labels the
	// other's is taken as zero, which makes this one the log-odds. Naive Bayes has
	// only positive weights, so there the labels' mean is.
	relative := func(values []float32) float64 {
		own := float64(values[v.Best])
		if pair {
			own -= float64(values[1-v.Best])
		} else if l.config.Algorithm == NaiveBayes {
			for _, value := range values {
				own -= float64(value) / float64(len(values))
			}
		}
		return float64(own * v.sharpness)
	}
	if r.Logit = relative(s.logits); l.config.MultiLabel {
		r.Logit = l.calibration.odds(s.logits[v.Best])
	}
	r.Bias = r.Logit
	weights := make([]float32, max(2, len(l.labels)))
	for i, e := range s.sample[:len(s.sample)-1] {
		l.spreadWeights(weights, &l.slots[e.at], s)
		part := float64(relative(weights[:len(l.labels)]) * float64(e.value))
		r.Bias -= part
		switch {
		case i >= s.hashed:
			r.Dense += part
		case i == 2*s.shared:
			r.User += part
		case i%s.shared < len(in.Features):
			r.Features[i%s.shared] += part
		default:
			r.Numbers[(i%s.shared-len(in.Features))/numberFeatures] += part
		}
	}
	return r
}

// Weights returns a bucket's weight for each label.
func (l *Learner) Weights(bucket uint32) []float32 {
	weights := make([]float32, max(2, len(l.labels)))
	l.spreadWeights(weights, &l.slots[l.find(bucket)], new(Scratch))
	return weights[:len(l.labels)]
}

func (l *Learner) spreadWeights(weights []float32, from *slot, s *Scratch) {
	clear(weights)
	s.steps = l.appendEntries(s.steps[:0], from)
	for _, e := range s.steps {
		weights[e.label] = e.size * float32(l.shrink)
	}
}
