package model

import (
	"io"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model/internal/seen"
)

// Prepared is a run of a batch's rows that have been checked and hashed. Its zero
// value is ready, and reusing one saves its buffers.
type Prepared struct {
	rows       *document.Batch
	from, to   int
	featurizer *hashing.Featurizer
	hashed
	checker checker
	marks   []seen.Mark

	// The model's numbers for the batch's labels and fields, as they are learned.
	labels scratch.Cache[int]
	places fieldPlaces
	names  []string
}

// A teacher is the working memory of a call that learns.
type teacher struct {
	Prepared
	given document.Batch
}

var (
	teachers = sync.Pool{New: func() any { return new(teacher) }}
	hashers  = sync.Pool{New: func() any { return new(hashing.Scratch) }}
)

// Learn learns examples, in order. A bad one is rejected and the others go on.
func (m *Model) Learn(examples ...document.Example) (all document.Receipt) {
	t := teachers.Get().(*teacher)
	defer teachers.Put(t)
	for from, to := 0, 0; to < len(examples); from = to {
		to = nextRun(&t.given, from, len(examples), func(i int) { t.given.AddExample(&examples[i]) })
		m.learnRun(&all, &t.Prepared, &t.given, 0, to-from, from)
	}
	return all
}

// LearnRows is Learn for a batch's rows, from one up to another. A rejection's
// index is its row.
func (m *Model) LearnRows(rows *document.Batch, from, to int) (all document.Receipt) {
	t := teachers.Get().(*teacher)
	defer teachers.Put(t)
	for ; from < to; from += runRows {
		m.learnRun(&all, &t.Prepared, rows, from, min(from+runRows, to), 0)
	}
	return all
}

// learnRun adds a run's receipt to all, with its rows' numbers raised by shift.
func (m *Model) learnRun(all *document.Receipt, p *Prepared, rows *document.Batch, from, to, shift int) {
	m.Prepare(p, rows, from, to)
	receipt := m.Apply(p, ApplyOptions{})
	all.Learned += receipt.Learned
	for _, r := range receipt.Rejected {
		all.Rejected = append(all.Rejected, document.Rejection{Index: r.Index + shift, Err: r.Err})
	}
}

// Prepare does the part of learning that needs no state, so any number of
// goroutines can do it while another applies. The rows must stay unchanged until
// they have been applied.
func (m *Model) Prepare(p *Prepared, rows *document.Batch, from, to int) {
	p.rows, p.from, p.to, p.featurizer = rows, from, to, m.featurizer
	p.checker.start(m, rows)
	p.invalid = p.checker.examples(p.invalid[:0], from, to)
	s := hashers.Get().(*hashing.Scratch)
	p.hash(m.featurizer, rows, from, to, s)
	hashers.Put(s) // not after a panic, which could leave it half way through a document
	p.mark()
}

// ApplyOptions qualifies a batch. It counts rows from the batch's start, so one
// value serves all of the batch's runs.
type ApplyOptions struct {
	// Duplicates is how many of the batch's first rows to skip as already learned.
	Duplicates int
	// Refused lists, in ascending order, rows to reject unseen.
	Refused []document.Rejection
	// Predict asks for each row's prediction from before it was learned.
	Predict bool
	// Picked says that the rows may have been chosen for labelling, so that no precision target goes by them.
	Picked bool
	// AllowBlank learns examples that have an id and no content, as ones that were acknowledged
	// before those were refused.
	AllowBlank bool
	// AllowNewLabels learns examples that the model once accepted, even if its labels are closed and now lack theirs.
	AllowNewLabels bool
	// BeforeForgetting is called between two rows, when a few more may have the learner forget what a
	// label meant. save writes the model as it then stands, with so many examples, and works only
	// during the call, which must not use the model in any other way.
	BeforeForgetting func(examples uint64, save func(io.Writer) error)
}

// Apply learns prepared rows, once. The result depends only on the examples and
// their order, not on how they were cut into batches. The receipt covers the
// prepared rows alone, and a rejection's index is its row in the batch.
func (m *Model) Apply(p *Prepared, opts ApplyOptions) document.Receipt {
	if p.featurizer != m.featurizer {
		m.Prepare(p, p.rows, p.from, p.to)
	}
	next := min(max(opts.Duplicates, p.from), p.to)
	receipt := document.Receipt{Duplicates: next - p.from}
	if opts.Predict {
		receipt.Predictions = make([]document.Prediction, p.to-p.from)
		for i := range receipt.Predictions {
			receipt.Predictions[i].ID = p.rows.ID(p.from + i)
		}
	}
	p.labels.Reset(len(p.rows.LabelNames()))
	p.places.start(p.rows)
	m.writer.Lock()
	defer m.writer.Unlock()
	m.answers, m.target.Repeat = m.answers[:0], false // for a Grade that follows a rejected row
	for invalid := p.invalid; next < p.to; {
		var wavering bool
		if next, wavering = m.applyTurn(p, next, &opts, &invalid, &receipt); wavering && opts.BeforeForgetting != nil {
			opts.BeforeForgetting(m.learner.Examples(), func(w io.Writer) error { return m.export(w, Whole) })
		}
	}
	p.rows, m.input = nil, learner.Input{Numbers: m.input.Numbers}
	for i := range m.plain {
		m.plain[i].Features, m.plain[i].Ahead = nil, nil
	}
	return receipt
}

// applyTurn learns a turn's worth of rows from the given one on, and returns
// where it stopped. It stops early after a row that leaves the learner wavering.
func (m *Model) applyTurn(p *Prepared, row int, opts *ApplyOptions, invalid *[]document.Rejection, receipt *document.Receipt) (next int, wavering bool) {
	m.turn.Lock()
	defer m.turn.Unlock()
	for work := 0; row < p.to && work < turnFeatures && !wavering; row++ {
		var prediction *document.Prediction
		if opts.Predict {
			prediction = &receipt.Predictions[row-p.from]
		}
		if room := m.learner.Coasting(); room > 0 && !opts.Picked && !m.hasTarget {
			end := min(row+room, p.to, nextRejection(&opts.Refused, row), nextRejection(invalid, row))
			if end = m.coast(p, row, end, prediction); end > row {
				receipt.Learned += end - row
				work += (end-row)*perDocument + p.Ends[end-1-p.from] - p.Start(row-p.from)
				row = end - 1
				continue
			}
		}
		p.expect(row - p.from)
		err := rejectionAt(&opts.Refused, row)
		if err == nil {
			if err = rejectionAt(invalid, row); opts.AllowBlank && err == ErrNoContent {
				err = nil
			}
		}
		if err == nil {
			err = m.learn(p, row, opts, prediction)
		}
		if err == nil {
			receipt.Learned++
			wavering = m.learner.Wavering()
		} else {
			receipt.Rejected = append(receipt.Rejected, document.Rejection{Index: row, Err: err})
			if prediction != nil {
				prediction.Err = err
			}
		}
		work += (perDocument+len(p.Of(row-p.from)))*(1+len(m.labels.list)/32) + len(p.rows.Vector(row))
	}
	return row, wavering
}

// expect starts fetching what another core has written about the rows some way after the i-th.
func (p *Prepared) expect(i int) {
	const rows, ahead = 16, 32
	if i%rows == 0 {
		p.fetch(i+ahead, rows)
	}
}

func (p *Prepared) fetch(from, rows int) {
	if to := from + rows; to <= len(p.Ends) {
		if len(p.marks) > 0 {
			memory.FetchAll(p.marks[from:to])
		}
		memory.FetchAll(p.Ends[from:to])
		p.rows.Expect(p.from+from, p.from+to)
	}
}

func (m *Model) learn(p *Prepared, row int, opts *ApplyOptions, prediction *document.Prediction) *document.Error {
	if err := m.checkDimensions(p.rows.Vector(row)); err != nil {
		return err
	}
	if err := m.numberLabels(p, p.rows.Labels(row), opts.AllowNewLabels); err != nil {
		return err
	}
	weight, _ := p.rows.Weight(row)
	m.target.Weight, m.target.Correction, m.target.Threshold = float32(max(weight, 1e-12)), p.rows.Correction(row), 0
	if m.target.Correction {
		for _, k := range m.target.Labels {
			m.target.Threshold = max(m.target.Threshold, m.thresholdOf(k))
		}
	}
	if prediction != nil {
		m.compareInputs(p.rows, row)
	}
	leastRelevance := m.learner.LeastRelevance()
	m.inputs.observe(p.rows, row, &p.places)
	m.inputs.fill(&m.input, p.rows, row, &p.places)
	p.give(&m.input, row-p.from)
	repeat, known := m.remember(p, row, m.learner.Examples())
	m.target.Repeat, m.target.NearCopy = repeat, known > 0
	verdict := m.learner.Learn(&m.input, &m.target)
	if prediction != nil {
		m.predict(prediction, verdict, leastRelevance, known)
	}
	m.gradeTested(verdict, leastRelevance, known, opts.Picked)
	return nil
}

// compareInputs readies predict for a row, before the model takes in its inputs.
func (m *Model) compareInputs(rows *document.Batch, row int) {
	m.comparison.start(rows)
	m.comparison.update(m, rows, row)
}

func (m *Model) predict(p *document.Prediction, v *learner.Verdict, leastRelevance, known float64) {
	m.answer(p, v, 0, &m.comparison)
	checkRelevance(p, v, leastRelevance, func() float64 { return known })
}

// numberLabels sets m.target.Labels to the model's numbers for a row's labels, and adds those that are new.
func (m *Model) numberLabels(p *Prepared, labels []uint32, allowNew bool) (err *document.Error) {
	if len(labels) == 1 {
		if k, known := p.labels.Get(labels[0]); known {
			m.target.Labels = append(m.target.Labels[:0], k)
			return nil
		}
	}
	p.names = p.names[:0]
	for _, number := range labels {
		p.names = append(p.names, p.rows.LabelNames()[number])
	}
	if m.target.Labels, err = m.labels.resolve(m.target.Labels[:0], p.names, m.settings.MaxLabels, allowNew); err == nil && len(labels) == 1 {
		p.labels.Put(labels[0], m.target.Labels[0])
	}
	return err
}
