package corpus

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sluice/sluice/learner"
)

// zipfRanks is how many of the commonest terms the Zipf slope is fitted to. The long
// tail of ties would otherwise decide it.
const zipfRanks = 1000

// Stats describes a collection. Its terms are those within min-df and max-df.
type Stats struct {
	Documents int `json:"documents"`
	// Empty counts the documents with no terms, and MedianTerms is the median of a
	// document's distinct terms, both before min-df and max-df.
	Empty       int     `json:"empty_documents"`
	MedianTerms float64 `json:"median_terms"`
	Terms       int     `json:"terms"`
	Occurrences int     `json:"occurrences"`
	// NonZeros counts the filled cells of the document-term matrix, and Sparsity is
	// the share of the others.
	NonZeros  int     `json:"non_zeros"`
	Sparsity  float64 `json:"sparsity"`
	SeenOnce  int     `json:"seen_once"`
	ZipfSlope float64 `json:"zipf_slope"`

	Frequent   []TermCount  `json:"frequent"`
	Labels     []LabelStats `json:"labels"`
	Collisions []Collisions `json:"collisions"`
	// Weights is set for a model's pipeline.
	Weights []LabelWeights `json:"weights,omitempty"`
}

// A TermCount is a term with its occurrences and the documents that have it.
type TermCount struct {
	Text      string `json:"text"`
	Kind      string `json:"kind"`
	Field     string `json:"field,omitempty"`
	Count     int    `json:"count"`
	Documents int    `json:"documents"`
	// Weight is set in LabelWeights.
	Weight float64 `json:"weight,omitempty"`
}

// LabelStats describes the documents that have one label.
type LabelStats struct {
	Label     string      `json:"label"`
	Documents int         `json:"documents"`
	Frequent  []TermCount `json:"frequent"`
}

// Collisions is what to expect of the terms in a table of 2^Bits buckets.
type Collisions struct {
	Bits        int `json:"bits"`
	BucketsUsed int `json:"buckets_used"`
	// Colliding is the share of terms that have their bucket in common with another.
	Colliding float64 `json:"colliding"`
}

func expectedCollisions(terms, bits int) Collisions {
	buckets := float64(int(1) << bits)
	logMiss := math.Log1p(-1 / buckets)
	return Collisions{
		Bits:        bits,
		BucketsUsed: int(math.Round(-buckets * math.Expm1(float64(terms)*logMiss))),
		Colliding:   math.Abs(math.Expm1(float64(max(terms-1, 0)) * logMiss)),
	}
}

// kept reports whether the term that has a number is within min-df and max-df.
func (c *census) kept(number int) bool {
	limits := c.pipeline.Settings.Learner.Weighting
	limits.IDF = learner.NoIDF // which would take a logarithm
	return c.pipeline.Model != nil || limits.Factor(uint32(c.totals[number].documents), uint32(len(c.lengths))) > 0
}

// Stats counts the terms, and keeps the top ones in each list.
func (c *Corpus) Stats(ctx context.Context, top int) (Stats, error) {
	counted := &census{pipeline: c.pipeline}
	err := inSlabs(ctx, c, nil, counted.survey, func(of slab, s *sheet) error {
		counted.add(of, s)
		return nil
	})
	return counted.stats(top), err
}

func (c *census) stats(top int) Stats {
	s := Stats{Documents: len(c.lengths), Frequent: []TermCount{}, Labels: c.labelStats(c.sum(), top)}
	if lengths := slices.Sorted(slices.Values(c.lengths)); len(lengths) > 0 {
		s.MedianTerms = float64(lengths[(len(lengths)-1)/2]+lengths[len(lengths)/2]) / 2
		s.Empty, _ = slices.BinarySearch(lengths, 1)
	}
	frequent := leaders[int]{k: max(top, zipfRanks)}
	for number, t := range c.totals {
		if c.kept(number) {
			s.Terms, s.Occurrences, s.NonZeros = s.Terms+1, s.Occurrences+t.count, s.NonZeros+t.documents
			if t.count == 1 {
				s.SeenOnce++
			}
			if c.terms[number].listed() {
				frequent.offer(number, float64(t.count))
			}
		}
	}
	if s.Terms > 0 {
		s.Sparsity = 1 - float64(s.NonZeros)/float64(s.Terms)/float64(s.Documents)
	}
	ranked := frequent.sorted()
	s.ZipfSlope = zipfSlope(ranked[:min(len(ranked), zipfRanks)])
	for _, leader := range ranked[:min(len(ranked), top)] {
		s.Frequent = append(s.Frequent, c.report(leader.item, c.totals[leader.item]))
	}
	for bits := 1; bits <= 26; bits++ {
		if bits >= 12 && bits%2 == 0 || bits == c.pipeline.Settings.Hashing.Bits {
			s.Collisions = append(s.Collisions, expectedCollisions(s.Terms, bits))
		}
	}
	if c.pipeline.Model != nil {
		s.Weights = c.weights(top)
	}
	return s
}

func (c *census) labelStats(ofPairs []tally, top int) []LabelStats {
	frequent := slices.Repeat([]leaders[int]{{k: top}}, len(c.labelled))
	for i, p := range c.pairs {
		if p.label == noLabel {
			continue
		}
		label, number := &frequent[p.label], int(p.term)
		// The fraction ranks equals by their first appearance in the collection.
		if score := float64(ofPairs[i].count) - float64(number)/float64(len(c.terms)); score > label.floor && c.terms[number].listed() && c.kept(number) {
			label.offer(i, score)
		}
	}
	labels := make([]LabelStats, len(frequent))
	for n := range labels {
		labels[n] = LabelStats{c.labels.names[n], c.labelled[n], []TermCount{}}
		for _, leader := range frequent[n].sorted() {
			labels[n].Frequent = append(labels[n].Frequent, c.report(int(c.pairs[leader.item].term), ofPairs[leader.item]))
		}
	}
	slices.SortFunc(labels, func(a, b LabelStats) int { return cmp.Or(b.Documents-a.Documents, cmp.Compare(a.Label, b.Label)) })
	return labels
}

// zipfSlope fits a line to log count against log rank, by least squares.
func zipfSlope(ranked []scored[int]) float64 {
	if len(ranked) < 2 {
		return 0
	}
	var x, y, xx, xy float64
	for i, term := range ranked {
		rank, count := math.Log(float64(i+1)), math.Log(term.score)
		x, y, xx, xy = x+rank, y+count, xx+rank*rank, xy+rank*count
	}
	n := float64(len(ranked))
	return (n*xy - x*y) / (n*xx - x*x)
}
