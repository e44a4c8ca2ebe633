package corpus

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/numbering"
)

// zipfRanks is how many of the commonest terms the Zipf slope is fitted to. The long
// tail of ties would otherwise decide it.
const zipfRanks = 1000

// A Census counts terms exactly, by their 64-bit hashes rather than their buckets.
// Its memory follows the number of distinct terms.
type Census struct {
	pipeline *Pipeline
	places   numbering.Keys
	terms    []censusTerm
	lengths  []int // each document's distinct terms
	distinct []int // the terms of the last document
	labels   Labels
	byLabel  []labelCensus
}

type censusTerm struct {
	text, field string
	tally
	bucket uint32
	last   int32 // the last document that had it, from 1
	inLast int32 // its count there
	kind   hashing.Kind
	sign   int8
}

type tally struct{ count, documents int }

type labelCensus struct {
	documents int
	places    numbering.Keys
	terms     []labelTerm
}

type labelTerm struct {
	place int
	tally
}

// NewCensus returns an empty census of the terms that p makes.
func NewCensus(p *Pipeline) *Census { return &Census{pipeline: p} }

// Add counts one example. It keeps no reference to it.
func (c *Census) Add(example *document.Example) {
	number := int32(len(c.lengths) + 1)
	c.distinct = c.distinct[:0]
	c.pipeline.Featurizer.EachRawTerm(&example.Document, func(t *hashing.Term) {
		place, isNew := c.places.Add(t.Hash)
		if isNew {
			c.terms = append(c.terms, censusTerm{text: strings.Clone(t.Text), field: strings.Clone(t.Field), bucket: t.Bucket, kind: t.Kind, sign: int8(t.Sign)})
		}
		term := &c.terms[place]
		if term.last != number {
			term.last, term.inLast = number, 0
			term.documents++
			c.distinct = append(c.distinct, place)
		}
		term.count++
		term.inLast++
	})
	c.lengths = append(c.lengths, len(c.distinct))
	for _, name := range example.Labels {
		n := c.labels.Add(name)
		if n == len(c.byLabel) {
			c.byLabel = append(c.byLabel, labelCensus{})
		}
		label := &c.byLabel[n]
		label.documents++
		for _, place := range c.distinct {
			if term := &c.terms[place]; term.listed() {
				i, isNew := label.places.Add(uint64(place))
				if isNew {
					label.terms = append(label.terms, labelTerm{place: place})
				}
				label.terms[i].count += int(term.inLast)
				label.terms[i].documents++
			}
		}
	}
}

// listed keeps parts of words, which only echo the words, out of the lists of terms.
func (t *censusTerm) listed() bool {
	return t.kind != hashing.KindPrefix && t.kind != hashing.KindSuffix
}

func (t *censusTerm) report(n tally) TermCount {
	return TermCount{Text: t.text, Kind: t.kind.String(), Field: t.field, Count: n.count, Documents: n.documents}
}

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

func (c *Census) kept(t *censusTerm) bool {
	return c.pipeline.Model != nil || c.pipeline.Settings.Learner.Weighting.Factor(uint32(t.documents), uint32(len(c.lengths))) > 0
}

// Stats sums the census up, with top terms, at least 1, in each list.
func (c *Census) Stats(top int) Stats {
	s := Stats{Documents: len(c.lengths), Frequent: []TermCount{}, Labels: []LabelStats{}}
	if lengths := slices.Sorted(slices.Values(c.lengths)); len(lengths) > 0 {
		s.MedianTerms = float64(lengths[(len(lengths)-1)/2]+lengths[len(lengths)/2]) / 2
		s.Empty, _ = slices.BinarySearch(lengths, 1)
	}
	frequent := leaders[*censusTerm]{k: max(top, zipfRanks)}
	for i := range c.terms {
		if t := &c.terms[i]; c.kept(t) {
			s.Terms, s.Occurrences, s.NonZeros = s.Terms+1, s.Occurrences+t.count, s.NonZeros+t.documents
			if t.count == 1 {
				s.SeenOnce++
			}
			if t.listed() {
				frequent.offer(t, float64(t.count))
			}
		}
	}
	if s.Terms > 0 {
		s.Sparsity = 1 - float64(s.NonZeros)/float64(s.Terms)/float64(s.Documents)
	}
	ranked := frequent.sorted()
	s.ZipfSlope = zipfSlope(ranked[:min(len(ranked), zipfRanks)])
	for _, leader := range ranked[:min(len(ranked), top)] {
		s.Frequent = append(s.Frequent, leader.item.report(leader.item.tally))
	}
	for n, label := range c.byLabel {
		s.Labels = append(s.Labels, LabelStats{c.labels.Names[n], label.documents, c.frequentIn(label, top)})
	}
	slices.SortFunc(s.Labels, func(a, b LabelStats) int { return cmp.Or(b.Documents-a.Documents, cmp.Compare(a.Label, b.Label)) })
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

func (c *Census) frequentIn(label labelCensus, top int) []TermCount {
	frequent := leaders[labelTerm]{k: top}
	for _, t := range label.terms {
		if c.kept(&c.terms[t.place]) {
			// The fraction ranks equals by their first appearance in the collection.
			frequent.offer(t, float64(t.count)-float64(t.place)/float64(len(c.terms)))
		}
	}
	counts := []TermCount{}
	for _, leader := range frequent.sorted() {
		counts = append(counts, c.terms[leader.item.place].report(leader.item.tally))
	}
	return counts
}

// zipfSlope fits a line to log count against log rank, by least squares.
func zipfSlope(ranked []scored[*censusTerm]) float64 {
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
