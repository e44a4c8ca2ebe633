package learner

// evidence estimates the share of a gathered input that the learner has seen.
func (l *Learner) evidence(in *Input, s *Scratch) float64 {
	known, all := l.knownFeatures(in, s), float64(len(in.Features)+len(in.Numbers))
	for _, n := range in.Numbers {
		if n.Field < len(l.numbers) {
			known++
		}
	}
	if len(in.Dense) > 0 {
		all++
		if len(l.dense.means) > 0 {
			known++
		}
	}
	if known == 0 {
		return 0
	}
	return clamp(known/all, 0, 1)
}

// knownFeatures estimates how many of the features were seen, less chance hits.
func (l *Learner) knownFeatures(in *Input, s *Scratch) float64 {
	features, seen := float64(len(in.Features)), float64(s.seen)
	if !l.familiar(float64(s.familiarity), features) {
		return 0
	}
	fill := float64(l.filled) / float64(l.buckets+1)
	known := clamp((seen-float64(features*fill))/(1-fill), min(3, seen), features)
	// A stray full stop among unknown words is no evidence, and nor are their affixes.
	if known < 3 && 8*known < features || 2*known < features && !l.PartsAreEvidence && !l.knowsAWholeFeature(in, s) {
		return 0
	}
	return known
}

// familiar reports whether features with these summed counts are commoner than
// random buckets. Unseen words land on used buckets too, but mostly on rare ones.
func (l *Learner) familiar(documents, features float64) bool {
	return documents*float64(l.buckets) > 2*features*float64(l.occurrences)
}

// knowsAWholeFeature passes over those with a value below 1, which are parts of
// words or pairs of them.
func (l *Learner) knowsAWholeFeature(in *Input, s *Scratch) bool {
	var documents, features float64
	for i, f := range in.Features {
		if abs(f.Value) >= 1 {
			documents += float64(l.slots[s.sample[i].at].df - s.counted)
			features++
		}
	}
	return features == 0 || l.familiar(documents, features)
}
