package state

import (
	"io"
	"runtime"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/parallel"
	"github.com/sluice/sluice/internal/storage/entry"
	"github.com/sluice/sluice/model"
)

// partBytes is the least content that is worth hashing on another core.
const partBytes = 32 << 10

// Features holds a batch's rows hashed, in one part for each core that did it. The
// zero value is ready, and reusing one saves its buffers.
type Features struct{ parts []*model.Prepared }

// Hash does the part of learning that needs no state. It returns on how many of the cores.
func (f *Features) Hash(m *model.Model, rows *document.Batch, cores int) int {
	n := max(min(rows.Size()/partBytes, rows.Len()), 1)
	if cores < runtime.GOMAXPROCS(0) {
		n = min(n, cores)
	}
	f.parts = slices.Grow(f.parts[:0], n)[:n]
	parallel.For(n, func(i int) {
		if f.parts[i] == nil {
			f.parts[i] = new(model.Prepared)
		}
		m.Prepare(f.parts[i], rows, rows.Len()*i/n, rows.Len()*(i+1)/n)
	})
	return min(n, cores)
}

// Reset forgets the rows.
func (f *Features) Reset() { f.parts = f.parts[:0] }

// Teach has a model that belongs to no state learn the step's examples.
func (step *Step) Teach(m *model.Model) document.Receipt {
	return step.teach(m, model.ApplyOptions{})
}

func (step *Step) teach(m *model.Model, options model.ApplyOptions) document.Receipt {
	x, f := &step.Entry.Examples, &step.Features
	if len(f.parts) == 0 {
		f.Hash(m, x.Rows, runtime.GOMAXPROCS(0))
	}
	options.Refused, options.Predict, options.AllowBlank = x.Refused, step.Predict, step.Entry.Rule < model.LearningRule
	total := m.Apply(f.parts[0], options)
	for _, part := range f.parts[1:] {
		receipt := m.Apply(part, options)
		total.Learned += receipt.Learned
		total.Duplicates += receipt.Duplicates
		total.Rejected = append(total.Rejected, receipt.Rejected...)
		total.Predictions = append(total.Predictions, receipt.Predictions...)
	}
	return total
}

func (s *State) learn(step *Step, out *Outcome) (err error) {
	x, m := &step.Entry.Examples, s.Model
	resent, refusal := s.countResent(x)
	switch {
	case refusal != nil:
		out.Refusal = refusal
		return nil
	case step.Entry.Relabel != nil && (s.History == nil || s.History.Erasures() != *step.Entry.Relabel):
		out.Refusal = errErasedMeanwhile
		return nil
	case m != nil && m.IsCompact():
		out.Refusal = model.ErrCompact
		return nil
	case m == nil && step.Entry.Settings == nil:
		out.Refusal = ErrNoModel(s.name)
		return nil
	case m == nil:
		if m, err = newModel(step.Entry.Settings); err != nil {
			return err
		}
	}
	if out.Refusal = s.checkEmbedding(m, x); out.Refusal != nil {
		return nil
	}
	s.History.Test(m, x.Rows, resent)
	out.Receipt = step.teach(m, model.ApplyOptions{Duplicates: resent, BeforeForgetting: func(examples uint64, save func(io.Writer) error) {
		s.keepBeforeForgetting(step, out, examples, save)
	}})
	if s.History != nil {
		s.recordLearned(&step.Entry, resent, out)
	}
	if x.Producer != 0 {
		s.producers.advance(x.Producer, x.Number(x.Rows.Len()-1)+1, x.MaxProducers)
		s.recordRejections(x, resent, &out.Receipt)
	}
	if out.Receipt.Learned > 0 {
		out.Receipt.Created = s.Model == nil
		s.replace(m, 0)
	}
	return nil
}

func (s *State) checkEmbedding(m *model.Model, x *entry.Examples) *document.Error {
	if entry.Embedding(m.Settings().Embedding) != x.Embedding {
		return document.Errorf(document.Unavailable, "not applied, because model %q got another embedding while the request was on its way; send it again", s.name)
	}
	return nil
}

// recordRejections keeps a receipt's rejections, and adds to it those that its
// resent examples got before.
func (s *State) recordRejections(x *entry.Examples, resent int, receipt *document.Receipt) {
	earlier := s.rejections.among(x, resent)
	for _, rejection := range receipt.Rejected {
		number := x.Number(rejection.Index)
		s.rejections.add(rejectedRun{x.Producer, number, number, rejection.Err})
	}
	if len(earlier) == 0 {
		return
	}
	receipt.Duplicates -= len(earlier)
	receipt.Rejected = append(earlier, receipt.Rejected...)
	if receipt.Predictions != nil {
		for _, rejection := range earlier {
			receipt.Predictions[rejection.Index].Err = rejection.Err
		}
	}
}
