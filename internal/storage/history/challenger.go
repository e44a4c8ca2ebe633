package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/packed"
	"github.com/sluice/sluice/internal/base/paired"
	"github.com/sluice/sluice/model"
)

// A challenger is a model with other settings that takes the live line's events as they come.
type challenger struct {
	model *model.Model
	// base leads to it by the live line's spans. passed counts the examples in that.
	base        File
	passed      uint64
	checkpoints checkpoints
	sums        paired.Sums
}

// A Challenge describes a challenger. It is the second model of the Result.
type Challenge struct {
	Settings model.Settings
	Learned  uint64
	paired.Result
}

func (c *challenger) report() *Challenge {
	if c == nil {
		return nil
	}
	return &Challenge{c.model.Settings(), c.model.Examples(), c.sums.Running()}
}

// A Newcomer is a model on its way to being a challenger. Like an Erasure, it can do most of
// its work ahead.
type Newcomer struct {
	settings model.Settings
	// shape is that of the history which the refold follows.
	shape *byte
	refold
}

// NewNewcomer returns one that has learned nothing yet.
func NewNewcomer(settings model.Settings) *Newcomer { return &Newcomer{settings: settings} }

// Prepare learns the segments that h has so far.
func (n *Newcomer) Prepare(ctx context.Context, h *History, files Files) error {
	return n.catchUp(ctx, h, h.segments, files)
}

func (n *Newcomer) catchUp(ctx context.Context, h *History, log []segment, files Files) (err error) {
	if n.shape != h.shape {
		n.shape, n.at = h.shape, 0
		n.model, err = model.New(n.settings)
	}
	if err == nil {
		err = n.advance(ctx, h, log, h.contentIn(files))
	}
	if err != nil {
		n.shape = nil // so that another try starts afresh
	}
	return err
}

// Finish makes it h's challenger. empty is a new model with its settings. After an error
// nothing has changed.
func (n *Newcomer) Finish(h *History, empty *model.Model, files Files, keeper Keeper) error {
	err := n.catchUp(context.Background(), h, slices.Collect(h.log), files)
	if err == nil {
		h.challenger, h.shape, h.pausedUntil = &challenger{model: n.model, base: keeper.KeepModel(empty)}, new(byte), 0
	}
	return err
}

// Challenged reports whether there is a challenger. h may be nil.
func (h *History) Challenged() bool { return h != nil && h.challenger != nil }

// Dismiss removes the challenger, if there is one.
func (h *History) Dismiss() { h.challenger, h.shape = nil, new(byte) }

// Promote makes the live line the challenger's, and returns its model.
func (h *History) Promote() *model.Model {
	c := h.challenger
	h.live.base, h.live.passed, h.checkpoints = c.base, c.passed, c.checkpoints
	h.Dismiss()
	return c.model
}

// Test has the live model and the challenger, if there is one, answer for the rows from one on,
// before either learns them. A correction is no fair test, and nor is a document that is known.
func (h *History) Test(live *model.Model, rows *document.Batch, from int) {
	if !h.Challenged() {
		return
	}
	c, options, multiLabel := h.challenger, document.ScoreOptions{Recognize: true}, live.Settings().Learner.MultiLabel
	first, second := live.ScoreRows(nil, rows, from, rows.Len(), options), c.model.ScoreRows(nil, rows, from, rows.Len(), options)
	var example document.Example
	for i := range first {
		a, b := &first[i], &second[i]
		if rows.ReadExample(&example, from+i); a.Err == nil && b.Err == nil && !a.Learned && !b.Learned &&
			!example.Correction && !model.Blank(rows, from+i) && (multiLabel || len(example.Labels) == 1) {
			for n, label := range example.Labels {
				example.Labels[n], _ = live.Canonical(label)
			}
			c.sums.Add(model.Credit(a, example.Labels, multiLabel), model.Credit(b, example.Labels, multiLabel))
		}
	}
}

func (c *challenger) take(r *record) {
	switch {
	case c == nil:
	case !r.teaches():
		_ = r.redo(c.model) // the live model has just taken it
	default:
		learn(c.model, r, hash(c.model, r, 0, r.rows.Len()))
	}
}

// append appends nothing if c is nil.
//
//	challenger = base:n passed:n examples:n first:f64 second:f64 squares:f64 [checkpoint] model-file
func (c *challenger) append(b []byte) []byte {
	if c == nil {
		return b
	}
	b = packed.AppendNumbers(b, c.base, c.passed, c.sums.Examples)
	for _, sum := range []float64{c.sums.First, c.sums.Second, c.sums.Squares} {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(sum))
	}
	buffer := bytes.NewBuffer(c.checkpoints.append(b))
	_ = c.model.Save(buffer) // a buffer takes everything
	return buffer.Bytes()
}

func decodeChallenger(r *packed.Reader) *challenger {
	if len(r.Rest()) == 0 {
		return nil
	}
	c := &challenger{base: r.Varint(), passed: r.Varint(), sums: paired.Sums{Examples: r.Varint()}}
	for _, sum := range []*float64{&c.sums.First, &c.sums.Second, &c.sums.Squares} {
		*sum = math.Float64frombits(r.Uint64())
	}
	c.checkpoints = decodeCheckpoints(r)
	var err error
	if c.model, err = model.Load(bytes.NewReader(r.Take(len(r.Rest()))), math.MaxInt64); err != nil {
		r.Fail()
	}
	return c
}
