package model

import (
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
)

// A Batch is examples that have been checked and hashed. Its zero value is
// ready, and reusing one saves its buffers.
type Batch struct {
	examples   []document.Example
	featurizer *hashing.Featurizer
	// The features of example i end at ends[i].
	features []document.Feature
	ends     []int
	invalid  []document.Rejection
}

var (
	batches = sync.Pool{New: func() any { return new(Batch) }}
	hashers = sync.Pool{New: func() any { return new(hashing.Scratch) }}
)

// Learn learns examples, in order. A bad one is rejected and the others go on.
func (m *Model) Learn(examples ...document.Example) document.Receipt {
	b := batches.Get().(*Batch)
	defer batches.Put(b)
	// Short runs keep the features in cache, and their memory bounded.
	const run = 256
	var all document.Receipt
	for start := 0; start < len(examples); start += run {
		m.Prepare(b, examples[start:min(start+run, len(examples))])
		receipt := m.Apply(b, ApplyOptions{})
		all.Learned += receipt.Learned
		for _, r := range receipt.Rejected {
			all.Rejected = append(all.Rejected, document.Rejection{Index: start + r.Index, Err: r.Err})
		}
	}
	return all
}

// Prepare does the part of learning that needs no state, so any number of
// goroutines can do it while another applies. The examples must stay unchanged
// until the batch has been applied.
func (m *Model) Prepare(b *Batch, examples []document.Example) {
	*b = Batch{examples, m.featurizer, b.features[:0], b.ends[:0], b.invalid[:0]}
	scratch := hashers.Get().(*hashing.Scratch)
	defer hashers.Put(scratch)
	for i := range examples {
		if err := m.Check(&examples[i]); err != nil {
			b.invalid = append(b.invalid, document.Rejection{Index: i, Err: err})
		} else {
			b.features = m.featurizer.Append(b.features, &examples[i].Document, scratch)
		}
		b.ends = append(b.ends, len(b.features))
	}
}

// ApplyOptions qualifies a batch.
type ApplyOptions struct {
	// Duplicates is how many of the first examples to skip as already learned.
	Duplicates int
	// Refused lists, in ascending order, examples to reject unseen.
	Refused []document.Rejection
	// Predict asks for each example's prediction from before it was learned.
	Predict bool
}

// Apply learns a prepared batch, once. The result depends only on the examples
// and their order, not on how they were cut into batches.
func (m *Model) Apply(b *Batch, opts ApplyOptions) document.Receipt {
	if b.featurizer != m.featurizer {
		m.Prepare(b, b.examples)
	}
	receipt := document.Receipt{Duplicates: min(opts.Duplicates, len(b.examples))}
	if opts.Predict {
		receipt.Predictions = make([]document.Prediction, len(b.examples))
		for i := range b.examples {
			receipt.Predictions[i].ID = b.examples[i].ID
		}
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	for next := receipt.Duplicates; next < len(b.examples); {
		next = m.applyTurn(b, next, &opts, &receipt)
	}
	b.examples = nil
	return receipt
}

// applyTurn learns a turn's worth of examples from the i-th on, and returns
// where it stopped.
func (m *Model) applyTurn(b *Batch, i int, opts *ApplyOptions, receipt *document.Receipt) int {
	m.turn.Lock()
	defer m.turn.Unlock()
	start := 0
	if i > 0 {
		start = b.ends[i-1]
	}
	m.learner.Prefetch(b.features[start:b.ends[i]])
	for work := 0; i < len(b.examples) && work < turnFeatures; i++ {
		if i+1 < len(b.ends) {
			m.learner.Prefetch(b.features[b.ends[i]:b.ends[i+1]])
		}
		var prediction *document.Prediction
		if opts.Predict {
			prediction = &receipt.Predictions[i]
		}
		err := rejectionAt(&opts.Refused, i)
		if err == nil {
			err = rejectionAt(&b.invalid, i)
		}
		if err == nil {
			err = m.learn(&b.examples[i], b.features[start:b.ends[i]], prediction)
		}
		if err == nil {
			receipt.Learned++
		} else {
			receipt.Rejected = append(receipt.Rejected, document.Rejection{Index: i, Err: err})
			if prediction != nil {
				prediction.Err = err
			}
		}
		work += m.cost(&b.examples[i].Document, b.ends[i]-start)
		start = b.ends[i]
	}
	return i
}

// cost estimates the work on a document, in features.
func (m *Model) cost(doc *document.Document, features int) int {
	return (perDocument + features + len(doc.Vector)) * (1 + len(m.labels.list)/32)
}

// rejectionAt consumes an ascending list up to index i, and returns its error.
func rejectionAt(list *[]document.Rejection, i int) *document.Error {
	for len(*list) > 0 && (*list)[0].Index < i {
		*list = (*list)[1:]
	}
	if len(*list) > 0 && (*list)[0].Index == i {
		return (*list)[0].Err
	}
	return nil
}

func (m *Model) learn(e *document.Example, features []document.Feature, prediction *document.Prediction) *document.Error {
	err := m.checkDimensions(&e.Document)
	if err != nil {
		return err
	}
	if m.lesson.Labels, err = m.labels.resolve(m.lesson.Labels[:0], e.Labels, m.settings.MaxLabels); err != nil {
		return err
	}
	m.lesson.Weight, m.lesson.Correction = 1, e.Correction
	m.lesson.Threshold = 0
	if e.Correction {
		for _, k := range m.lesson.Labels {
			m.lesson.Threshold = max(m.lesson.Threshold, m.thresholdOf(k))
		}
	}
	if e.Weight != nil {
		m.lesson.Weight = float32(max(*e.Weight, 1e-12))
	}
	m.inputs.observe(&e.Document)
	m.inputs.fill(&m.input, &e.Document)
	m.input.Features = features
	verdict := m.learner.Learn(&m.input, m.lesson)
	m.input.Features, m.input.Dense = nil, nil
	if prediction != nil {
		m.answer(prediction, verdict, 0)
	}
	return nil
}
