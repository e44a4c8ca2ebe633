package model

import (
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
)

// A Batch is examples that have been checked and hashed. Its zero value is
// ready, and reusing one saves its buffers.
type Batch struct {
	examples   []document.Example
	featurizer *hashing.Featurizer
	hashed
	invalid []document.Rejection
	// plain gives, for an example that is only text and one label, that label's
	// place among the batch's, and otherwise -1. Most are like that, and the one core that
	// applies them then need not fetch the examples from the core that prepared them.
	plain  []int32
	places map[string]int32
	// numbers has the model's number for the label at each place, or -1 until an
	// example has been learned with it.
	numbers []int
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
	b.examples, b.featurizer, b.invalid, b.plain = examples, m.featurizer, b.invalid[:0], b.plain[:0]
	b.queued = b.queued[:0]
	b.forgetLabels()
	for i := range examples {
		place, err := m.checkInBatch(b, &examples[i])
		if err != nil {
			b.invalid = append(b.invalid, document.Rejection{Index: i, Err: err})
		}
		b.plain = append(b.plain, place)
		b.queue(&examples[i].Document, err)
	}
	scratch := hashers.Get().(*hashing.Scratch)
	b.hash(m.featurizer, scratch)
	hashers.Put(scratch) // not after a panic, which could leave it half way through a document
}

// checkInBatch is Check, which also returns the example's entry in b.plain.
func (m *Model) checkInBatch(b *Batch, e *document.Example) (int32, *document.Error) {
	if len(e.Labels) != 1 || e.Text == "" || len(e.Mail)+len(e.Fields)+len(e.User)+len(e.Vector) > 0 || e.Weight != nil || e.Correction {
		return -1, m.Check(e)
	}
	place, checked := b.places[e.Labels[0]]
	if !checked {
		if err := m.Check(e); err != nil {
			return -1, err
		}
		place = int32(len(b.numbers))
		b.places[e.Labels[0]], b.numbers = place, append(b.numbers, -1)
	}
	return place, nil
}

func (b *Batch) forgetLabels() {
	if b.places == nil {
		b.places = map[string]int32{}
	}
	clear(b.places)
	b.numbers = b.numbers[:0]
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
	b.examples, m.input = nil, learner.Input{Numbers: m.input.Numbers}
	b.forgetLabels()
	return receipt
}

// applyTurn learns a turn's worth of examples from the i-th on, and returns
// where it stopped.
func (m *Model) applyTurn(b *Batch, i int, opts *ApplyOptions, receipt *document.Receipt) int {
	m.turn.Lock()
	defer m.turn.Unlock()
	for work := 0; i < len(b.examples) && work < turnFeatures; i++ {
		var prediction *document.Prediction
		if opts.Predict {
			prediction = &receipt.Predictions[i]
		}
		err := rejectionAt(&opts.Refused, i)
		if err == nil {
			err = rejectionAt(&b.invalid, i)
		}
		if err == nil {
			err = m.learn(b, i, prediction)
		}
		if err == nil {
			receipt.Learned++
		} else {
			receipt.Rejected = append(receipt.Rejected, document.Rejection{Index: i, Err: err})
			if prediction != nil {
				prediction.Err = err
			}
		}
		work += (perDocument + len(b.Of(i))) * (1 + len(m.labels.list)/32)
		if b.plain[i] < 0 {
			work += len(b.examples[i].Vector)
		}
	}
	return i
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

func (m *Model) learn(b *Batch, i int, prediction *document.Prediction) *document.Error {
	place := b.plain[i]
	if place >= 0 && b.numbers[place] >= 0 {
		m.input.User, m.input.Numbers, m.input.Dense = 0, m.input.Numbers[:0], nil
		m.lesson.Labels, m.lesson.Weight, m.lesson.Correction = append(m.lesson.Labels[:0], b.numbers[place]), 1, false
	} else if err := m.admit(&b.examples[i]); err != nil {
		return err
	} else if place >= 0 {
		b.numbers[place] = m.lesson.Labels[0]
	}
	b.give(&m.input, i)
	verdict := m.learner.Learn(&m.input, &m.lesson)
	if prediction != nil {
		m.answer(prediction, verdict, 0)
	}
	return nil
}

// admit notes an example's labels and inputs, and sets m.lesson and all of
// m.input but its features.
func (m *Model) admit(e *document.Example) *document.Error {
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
	return nil
}
