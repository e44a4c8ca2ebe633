package learner

import (
	"math"

	"github.com/sluice/sluice/internal/base/dense"
)

// Reasons break one label's logit into parts, which add up to it.
type Reasons struct {
	Logit, Bias float64
	// Features and Numbers have a part for each of the input's. A user's own
	// weight for a feature is included in its part.
	Features, Numbers []float64
	// User is the user's own bias.
	User  float64
	Dense float64
	// Slopes give Dense, but for a constant, as their product with the input's vector.
	Slopes []float32
}

// Explain gives the reasons for a verdict's best label or, unless rival is negative, for
// its lead over that label. s must be as Score left it.
func (l *Learner) Explain(in *Input, s *Scratch, v *Verdict, rival int) Reasons {
	r := Reasons{Features: make([]float64, len(in.Features)), Numbers: make([]float64, len(in.Numbers))}
	pair := len(l.labels) == 2 && !l.config.MultiLabel
	if pair {
		rival = 1 - v.Best
	}
	// stated is a label's logit as its probability gives it.
	stated := func(k int) float64 {
		p := v.Probability(k)
		if l.config.MultiLabel {
			return math.Log(max(p, 1e-15) / max(1-p, 1e-15))
		}
		return math.Log(max(p, 1e-15))
	}
	lead := func(logit func(k int) float64) float64 {
		if rival < 0 {
			return logit(v.Best)
		}
		return logit(v.Best) - logit(rival)
	}
	if v.Evidence == 0 {
		r.Logit = lead(stated)
		r.Bias = r.Logit
		return r
	}

	// A softmax is the same whatever is added to all logits. With two labels the
	// other's is taken as zero, which makes this one the log-odds. Naive Bayes has
	// only positive weights, so there the labels' mean is.
	relative := func(values []float32) float64 {
		own := float64(values[v.Best])
		if rival >= 0 {
			own -= float64(values[rival])
		} else if l.config.Algorithm == NaiveBayes {
			for _, value := range values {
				own -= float64(value) / float64(len(values))
			}
		}
		return float64(own * v.Sharpness())
	}
	if r.Logit = relative(s.logits.Values); l.config.MultiLabel {
		r.Logit = lead(func(k int) float64 { return l.calibration.Odds(s.logits.Values[k]) })
	}
	if s.adjusted && (rival >= 0 || l.config.MultiLabel) {
		r.Logit = lead(stated)
	}
	r.Bias = r.Logit
	sample := &s.sample
	for i, e := range sample.Entries[:len(sample.Entries)-1] {
		row, value := l.weights.Row(&sample.Sample, e.At), e.Value
		if s.blended || s.voted {
			dense.Scale(row, value)
			l.blendRow(row, s, i-sample.Hashed)
			value = 1
		}
		part := float64(relative(row) * float64(value))
		r.Bias -= part
		switch {
		case i < len(in.Features):
			r.Features[i] += part
		case i >= sample.Hashed:
			r.Dense += part
			r.Slopes = append(r.Slopes, l.encoder.Slope(in.Dense, i-sample.Hashed, part))
		case i == 2*sample.Shared:
			r.User += part
		case i%sample.Shared < len(in.Features):
			r.Features[i%sample.Shared] += part
		default:
			r.Numbers[sample.NumberAt(i%sample.Shared-len(in.Features))] += part
		}
	}
	return r
}
