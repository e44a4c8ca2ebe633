package learner

import "github.com/sluice/sluice/internal/base/codec"

// CompactWeights returns a section that can take the place of "weights", and of all after it,
// in about so many bytes. It does not suit naive Bayes, whose weights are counts.
func (l *Learner) CompactWeights(bytes int) (section codec.Section, suits bool) {
	return codec.Section{Name: "rounded weights", Transfer: l.weights.Compact(bytes)}, l.config.Algorithm != NaiveBayes
}

// IdleSections names those that scoring could read, but that change no score as the learner stands.
func (l *Learner) IdleSections() []string {
	if l.prototypes.HaveSay() {
		return nil
	}
	return []string{"prototypes"}
}
