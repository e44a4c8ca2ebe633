// Package corpus looks at a collection of documents as a pipeline sees it: weighted
// vectors, their cosines, nearest neighbours and term statistics.
package corpus

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model"
)

// A Pipeline turns documents into weighted vectors. Its document counts are a
// model's, or those of the documents given to Count before the first Vector.
// It is safe for concurrent use.
type Pipeline struct {
	Settings   model.Settings
	Featurizer *hashing.Featurizer
	// Model is nil unless the pipeline is a model's.
	Model *model.Model

	counters chan *counter // idle ones; a counter for each core avoids contention
	fitted   sync.Once
	factors  perBucket[float32]
}

type counter struct {
	documents uint32
	df        perBucket[uint32]
}

// New returns a pipeline that has counted no documents.
func New(settings model.Settings) (*Pipeline, error) {
	if settings.Hashing.Bits > learner.MaxBits {
		return nil, document.Errorf(document.Invalid, "bits is %d; choose from 1 to %d", settings.Hashing.Bits, learner.MaxBits)
	}
	featurizer, err := hashing.New(settings.Hashing)
	if err != nil {
		return nil, err
	}
	if err := settings.Learner.Weighting.Check(); err != nil {
		return nil, err
	}
	p := &Pipeline{Settings: settings, Featurizer: featurizer}
	if w := settings.Learner.Weighting; w.IDF != learner.NoIDF || w.MinDF > 1 || 0 < w.MaxDF && w.MaxDF < 1 {
		p.counters = make(chan *counter, min(runtime.GOMAXPROCS(0), 8))
		for range cap(p.counters) {
			p.counters <- &counter{df: perBucket[uint32]{buckets: p.Buckets()}}
		}
	}
	return p, nil
}

// Of returns a model's pipeline.
func Of(m *model.Model) *Pipeline {
	return &Pipeline{Settings: m.Settings(), Featurizer: m.Featurizer(), Model: m}
}

// Buckets returns the size of the table.
func (p *Pipeline) Buckets() int { return 1 << p.Settings.Hashing.Bits }

// Counts reports whether Count does anything.
func (p *Pipeline) Counts() bool { return p.counters != nil }

type scratch struct {
	hashing  hashing.Scratch
	features []document.Feature
	bins     []uint32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Count adds a document to the counts behind IDF, min-df and max-df.
func (p *Pipeline) Count(doc *document.Document) {
	if !p.Counts() {
		return
	}
	s := scratches.Get().(*scratch)
	s.features = p.Featurizer.Append(s.features[:0], doc, &s.hashing)
	c := <-p.counters
	c.documents++
	c.df.countEach(s.features)
	p.counters <- c
	scratches.Put(s)
}

func (p *Pipeline) fit() {
	total := <-p.counters
	for range cap(p.counters) - 1 {
		c := <-p.counters
		total.documents += c.documents
		c.df.each(total.df.add)
	}
	weighting := p.Settings.Learner.Weighting
	p.factors.buckets = p.Buckets()
	total.df.each(func(bucket, df uint32) { p.factors.add(bucket, weighting.Factor(df, total.documents)) })
}

// Vector appends doc's weighted sparse features to dst, by ascending bucket.
// Buckets that no counted document has are left out, as unknown words are by a vocabulary.
func (p *Pipeline) Vector(dst []document.Feature, doc *document.Document) []document.Feature {
	s := scratches.Get().(*scratch)
	if p.Model != nil {
		s.features = p.Model.Vectorize(doc)
	} else {
		s.features = p.Featurizer.Append(s.features[:0], doc, &s.hashing)
		if p.Counts() {
			p.fitted.Do(p.fit)
			s.features = p.weigh(s.features)
		}
		p.Settings.Learner.Weighting.Normalize(s.features)
	}
	dst = s.appendSorted(dst, p.Settings.Hashing.Bits)
	scratches.Put(s)
	return dst
}

func (p *Pipeline) weigh(features []document.Feature) []document.Feature {
	for i := range features { // a loop of its own, so that the cache misses overlap
		features[i].Value *= p.factors.get(features[i].Bucket)
	}
	kept := features[:0]
	for _, f := range features {
		if f.Value != 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

// appendSorted relies on buckets being spread evenly: dealt into bins by their top
// bits, they are all but sorted. Even crafted ones take at most a step for each bucket
// of the table.
func (s *scratch) appendSorted(dst []document.Feature, tableBits int) []document.Feature {
	binBits := min(bits.Len(uint(len(s.features)))+1, tableBits)
	shift := uint(tableBits-binBits) & 31
	s.bins = append(s.bins[:0], make([]uint32, 1<<binBits)...)
	bins := s.bins
	for _, f := range s.features {
		bins[f.Bucket>>shift]++
	}
	var start uint32
	for i, n := range bins {
		bins[i], start = start, start+n
	}
	dst = slices.Grow(dst, len(s.features))
	sorted := dst[len(dst) : len(dst)+len(s.features)]
	for _, f := range s.features {
		bin := &bins[f.Bucket>>shift]
		sorted[*bin] = f
		*bin++
	}
	for i := 1; i < len(sorted); i++ {
		for j := i; j > 0 && sorted[j].Bucket < sorted[j-1].Bucket; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	return dst[:len(dst)+len(sorted)]
}

// CheckDense refuses a vector that is not made of finite numbers.
func CheckDense(vector []float32) *document.Error {
	for i, x := range vector {
		if !(math.Abs(float64(x)) <= learner.MaxComponent) {
			return document.Errorf(document.Invalid, "component %d of the vector is %v; it must be a number within ±%g", i, x, learner.MaxComponent)
		}
	}
	return nil
}
