package model

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/base/numbering"
	"github.com/sluice/sluice/learner"
)

// maxContributions bounds an explanation. The weakest of a long document are
// summed into one, so that all still add up.
const maxContributions = 1000

// reasons are a logit's parts, before they are traced back to the text.
type reasons struct {
	learner.Reasons
	features []document.Feature
	// numbers says which of the document's fields Reasons.Numbers are about.
	numbers []int
	against string
}

// rival returns the label that a verdict's best is to be explained against, or -1 for none.
func (m *Model) rival(v *learner.Verdict, name string) (int, *document.Error) {
	if name == "" {
		return -1, nil
	}
	k, ok := m.labels.find(name)
	if !ok {
		return -1, document.Errorf(document.Invalid, "there is nothing to explain against: %s", m.labels.lacks(name).Reason)
	}
	if k != v.Best {
		return k, nil
	}
	runnerUp := -1
	for k := range v.Labels() {
		if k != v.Best && (runnerUp < 0 || v.Chance(k) > v.Chance(runnerUp)) {
			runnerUp = k
		}
	}
	return runnerUp, nil
}

func (m *Model) reasons(s *scorer, v *learner.Verdict, against string) (*reasons, *document.Error) {
	rival, err := m.rival(v, against)
	if err != nil {
		return nil, err
	}
	r := &reasons{Reasons: m.learner.Explain(&s.input, &s.learner, v, rival), features: s.input.Features}
	if rival >= 0 {
		r.against = m.labels.list[rival].name
	}
	for _, place := range s.places.numbers {
		r.numbers = append(r.numbers, place.at)
	}
	return r, nil
}

// An explainer is the working memory of one explanation. A long text has millions
// of parts, so a part is small and holds no pointer.
type explainer struct {
	buckets numbering.Keys
	shared  []shared // for each of buckets
	claims  []claim
	parts   []part

	// The text's parts are found by where they start, which keeps a long text's walk in
	// the cache: starts has, for each byte, the last such part's number plus one.
	starts []uint32
	// The other parts are found by a hash of their field, place and spelling.
	places   numbering.Keys
	atPlaces []int
	unplaced []document.Contribution

	ranks []uint64
}

// A shared is a bucket's part of the logit, which its terms divide by their weights.
type shared struct {
	value float64
	// first is the hash of its first term, which under presence is the only one that counts.
	first uint64
	// weights sums its terms', and final is its value as a feature.
	weights float64
	final   float32
}

// A claim is one term's weight in a bucket, for a part.
type claim struct {
	bucket, part uint32
	weight       float32
}

type part struct {
	value      float64
	start, end uint32
	// source is the field's index, or -1 for the text. If end is 0, it indexes unplaced.
	source int32
	// earlier is the number, plus one, of the text's previous part with this start.
	earlier uint32
}

var (
	explainers = sync.Pool{New: func() any { return new(explainer) }}
	placeSeed  = maphash.MakeSeed()
)

// explain hashes the document again, this time keeping each term's place, which
// is how a model without a vocabulary can name words.
func (m *Model) explain(doc *document.Document, r *reasons, opts *document.ScoreOptions) *document.Explanation {
	e := explainers.Get().(*explainer)
	defer explainers.Put(e)
	e.buckets.Reset()
	e.places.Reset()
	// Prose has about a part for every two bytes. Growing to that would leave more garbage.
	e.parts = slices.Grow(e.parts[:0], len(doc.Text)/2)
	e.starts = append(e.starts[:0], make([]uint32, len(doc.Text)+1)...)
	e.atPlaces, e.unplaced = e.atPlaces[:0], nil

	e.divide(m.featurizer, doc, r, m.settings.Hashing.TF == hashing.TFPresence)
	for i, place := range r.numbers {
		f := &doc.Fields[place]
		e.add(doc, &hashing.Term{Text: f.Value(), Field: f.Name}, r.Numbers[i])
	}
	e.add(doc, &hashing.Term{Text: "(user)"}, r.User)
	if opts.Words != nil && r.Dense != 0 && opts.Words.EachWord(doc, r.Slopes, func(field, start, end int, value float64) {
		t := hashing.Term{FieldIndex: field, Start: start, End: end}
		if field >= 0 {
			t.Field = doc.Fields[field].Name
		}
		e.add(doc, &t, value)
		r.Dense -= value
	}) {
		// What is left comes from the vectors' mean, and not from this document.
		r.Bias, r.Dense = r.Bias+r.Dense, 0
	}
	e.add(doc, &hashing.Term{Text: "(vector)"}, r.Dense)
	return &document.Explanation{Against: r.against, Logit: r.Logit, Bias: r.Bias, Contributions: e.contributions(doc, opts.Room)}
}

// divide gives the terms their shares of the features' parts.
func (e *explainer) divide(featurizer *hashing.Featurizer, doc *document.Document, r *reasons, presence bool) {
	e.shared, e.claims = e.shared[:0], slices.Grow(e.claims[:0], len(doc.Text)/2)
	for i, f := range r.features {
		if f.Value != 0 && r.Features[i] != 0 {
			e.buckets.Add(uint64(f.Bucket))
			e.shared = append(e.shared, shared{})
			s := &e.shared[len(e.shared)-1]
			s.value, s.final = r.Features[i], f.Value
		}
	}
	featurizer.EachPlacedTerm(doc, func(t *hashing.Term) {
		i := e.buckets.Find(uint64(t.Bucket))
		if i < 0 {
			return
		}
		s := &e.shared[i]
		if s.first == 0 {
			s.first = t.Hash
		}
		if !presence || t.Hash == s.first {
			part := e.partOf(doc, t)
			e.claims = append(e.claims, claim{})
			c := &e.claims[len(e.claims)-1]
			c.bucket, c.part, c.weight, s.weights = uint32(i), part, t.Value, s.weights+float64(t.Value)
		}
	})
	for _, c := range e.claims {
		s := &e.shared[c.bucket]
		whole := s.weights
		if math.Abs(whole) <= 1e-4 { // its terms cancel
			whole = float64(s.final)
		}
		e.parts[c.part].value += s.value * float64(c.weight) / whole
	}
}

func (e *explainer) add(doc *document.Document, t *hashing.Term, value float64) {
	if value != 0 {
		part := e.partOf(doc, t)
		e.parts[part].value += value
	}
}

// partOf makes one part of the terms that cover the same stretch, such as a word and its prefix.
func (e *explainer) partOf(doc *document.Document, t *hashing.Term) uint32 {
	start, end := uint32(t.Start), uint32(t.End)
	if end == 0 || t.FieldIndex >= 0 {
		return uint32(e.elsewhere(part{start: start, end: end, source: int32(t.FieldIndex)}, doc, t))
	}
	earlier := e.starts[start]
	for n := earlier; n > 0; n = e.parts[n-1].earlier {
		if e.parts[n-1].end == end {
			return n - 1
		}
	}
	e.parts = append(e.parts, part{})
	n := uint32(len(e.parts))
	p := &e.parts[n-1]
	p.start, p.end, p.source, p.earlier, e.starts[start] = start, end, -1, earlier, n
	return n - 1
}

func (e *explainer) elsewhere(p part, doc *document.Document, t *hashing.Term) int {
	written := t.Text
	if p.end > 0 {
		written, _ = p.in(doc)
	}
	const odd = 0x9E3779B97F4A7C15
	place := maphash.String(placeSeed, written) + (uint64(p.start)<<32 | uint64(p.end))
	i, isNew := e.places.Add(place*odd + maphash.String(placeSeed, t.Field))
	if isNew {
		if p.end == 0 {
			p.source = int32(len(e.unplaced))
			e.unplaced = append(e.unplaced, document.Contribution{Term: strings.Clone(written), Field: t.Field})
		}
		e.atPlaces, e.parts = append(e.atPlaces, len(e.parts)), append(e.parts, p)
	}
	return e.atPlaces[i]
}

// in returns a placed part as the document spells it.
func (p *part) in(doc *document.Document) (term, field string) {
	text := doc.Text
	if p.source >= 0 {
		text, field = doc.Fields[p.source].Text, doc.Fields[p.source].Name
	}
	return text[p.start:p.end], field
}

// contributions lists the parts, strongest first, and the earlier of two equals.
func (e *explainer) contributions(doc *document.Document, room *[]document.Contribution) []document.Contribution {
	if len(e.parts) == 0 {
		return nil
	}
	keep := len(e.parts)
	if keep > maxContributions {
		keep = maxContributions - 1
	}
	if room == nil {
		room = new([]document.Contribution)
	}
	size := min(keep+1, len(e.parts))
	*room = append(*room, make([]document.Contribution, size)...)
	list := slices.Clip((*room)[len(*room)-size:])[:keep]
	for i, number := range e.rank(keep) {
		p, c := &e.parts[number], &list[i]
		if p.end == 0 {
			*c = e.unplaced[p.source]
		} else {
			c.Term, c.Field = p.in(doc)
			c.Start, c.End = int(p.start), int(p.end)
		}
		c.Value, p.value = p.value, 0
	}
	if keep < len(e.parts) {
		rest := document.Contribution{Term: "(all other terms)"}
		for _, p := range e.parts {
			rest.Value += p.value
		}
		list = append(list, rest)
	}
	return list
}

// rank returns the numbers of the strongest parts, without sorting them all.
func (e *explainer) rank(keep int) []uint64 {
	// A word holds a part's number in place of the last bits of its weakness, which sorts quickly.
	ranks, ceiling, numbers := e.ranks[:0], uint64(math.MaxUint64), uint64(1)<<bits.Len(uint(len(e.parts)))-1
	for i := range e.parts {
		if rank := ^math.Float64bits(math.Abs(e.parts[i].value))&^numbers | uint64(i); rank < ceiling {
			if ranks = append(ranks, rank); len(ranks) == 2*keep {
				slices.Sort(ranks)
				ranks, ceiling = ranks[:keep], ranks[keep-1]
			}
		}
	}
	sortRanks(ranks)
	e.ranks = ranks[:keep]
	for i := range e.ranks {
		// Those bits may still tell neighbours apart.
		ranks[i] &= numbers
		for at := i; at > 0 && math.Abs(e.parts[ranks[at]].value) > math.Abs(e.parts[ranks[at-1]].value); at-- {
			ranks[at], ranks[at-1] = ranks[at-1], ranks[at]
		}
	}
	return e.ranks
}

// sortRanks sorts a short text's ranks without the comparisons whose outcome a processor
// cannot guess. It deals them out by their first bits, which leaves little to put right.
func sortRanks(ranks []uint64) {
	const most, steps, stepBits = 255, 128, 48 // a step is a sixteenth of a doubling
	if len(ranks) > most {
		slices.Sort(ranks)
		return
	}
	least := slices.Min(ranks)
	step := func(rank uint64) uint64 { return min((rank-least)>>stepBits, steps-1) }
	var next [steps + 1]uint8
	for _, rank := range ranks {
		next[step(rank)+1]++
	}
	for i, sum := 0, uint8(0); i < steps; i++ {
		sum += next[i]
		next[i] = sum
	}
	var dealt [most]uint64
	for _, rank := range ranks {
		dealt[next[step(rank)]] = rank
		next[step(rank)]++
	}
	for i, rank := range dealt[:len(ranks)] {
		for ; i > 0 && ranks[i-1] > rank; i-- {
			ranks[i] = ranks[i-1]
		}
		ranks[i] = rank
	}
}
