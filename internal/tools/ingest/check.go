package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/model"
)

// A checker finds what a model would refuse, on any number of goroutines.
type checker struct {
	target Target
	opts   Options
	rules  *backend.Rules
	// refuseAll reports a fault that lies in no single row, so that skipping cannot mend it.
	refuseAll func(error)
	// allPassed is set once every row has been seen and none refused. Reading them again needs no check.
	allPassed, anyRefused atomic.Bool

	// content says that some row is not blank, and blanks that some row is or, as mail, may turn out to be.
	labelLists, content, blanks atomic.Bool
	dimensions                  atomic.Int64

	// open has the keys of the only labels that may come, or is nil.
	open map[string]bool

	mu     sync.Mutex
	labels map[string]bool
}

func newChecker(target Target, opts Options, refuseAll func(error)) (*checker, error) {
	rules, err := backend.NewRules(target.limits, target.MultiLabel() || target.Existing == nil)
	c := &checker{target: target, opts: opts, rules: rules, refuseAll: refuseAll, labels: map[string]bool{}}
	for _, label := range target.Existing.GetLabels() {
		c.labels[model.LabelKey(label.Name)] = true
	}
	c.dimensions.Store(int64(target.Existing.GetDimensions()))
	return c, err
}

// admit applies the options to a batch's rows, from one up to another, and lists
// those that the model would refuse.
func (c *checker) admit(rows *document.Batch, from, to int) (refused []document.Rejection) {
	for row := from; row < to && (c.opts.Correction || c.opts.User != ""); row++ {
		rows.SetCorrection(row, c.opts.Correction || rows.Correction(row))
		rows.SetUser(row, cmp.Or(c.opts.User, rows.User(row)))
	}
	if c.allPassed.Load() {
		return nil
	}
	broken := c.rules.Check(rows, from, to)
	counted := make([]bool, len(rows.LabelNames()))
	content, blanks := false, rows.HasMail()
	for row := from; row < to; row++ {
		if len(broken) > 0 && broken[0].Index == row {
			// Exports have blank rows. The model rejects those that have an id, and the run goes on.
			if !isNoContent(broken[0].Err) {
				refused = append(refused, broken[0])
			}
			broken = broken[1:]
			continue
		}
		blank := model.Blank(rows, row)
		content, blanks = content || !blank, blanks || blank
		if c.opts.OnlyNew && !model.Recognizable(rows, row) && !blank {
			refused = append(refused, document.Rejection{Index: row, Err: errUnrecognizable})
			continue
		}
		if length := len(rows.Vector(row)); length > 0 {
			if err := c.checkDimensions(length); err != nil {
				refused = append(refused, document.Rejection{Index: row, Err: err})
				continue
			}
		}
		labels := rows.Labels(row)
		if err := c.checkOpen(rows, labels, counted); err != nil {
			refused = append(refused, document.Rejection{Index: row, Err: err})
			continue
		}
		if len(labels) != 1 && !c.labelLists.Load() {
			c.labelLists.Store(true)
		}
		for _, label := range labels {
			if !counted[label] {
				counted[label] = true
				c.countLabel(rows.LabelNames()[label])
			}
		}
	}
	c.content.CompareAndSwap(false, content)
	c.blanks.CompareAndSwap(false, blanks)
	if len(refused) > 0 {
		c.anyRefused.Store(true)
	}
	return refused
}

// closeLabels has the checker refuse what a closed set would. That is not for a stream, during which the set may change.
func (c *checker) closeLabels() {
	if m := c.target.Existing; m.GetClosedLabels() {
		names := slices.Clone(m.AllowedLabels)
		for _, label := range m.Labels {
			names = append(append(names, label.Name), label.Aliases...)
		}
		c.open = map[string]bool{}
		for _, name := range names {
			c.open[model.LabelKey(name)] = true
		}
	}
}

func (c *checker) checkOpen(rows *document.Batch, labels []uint32, passed []bool) *document.Error {
	for i := 0; c.open != nil && i < len(labels); i++ {
		if name := rows.LabelNames()[labels[i]]; !passed[labels[i]] && !c.open[model.LabelKey(name)] {
			return document.Errorf(document.Invalid, "the model has no label %.80q; its labels are closed, so correct this one, or add it with `sluice update --allow-label`", name)
		}
	}
	return nil
}

func (c *checker) checkDimensions(length int) *document.Error {
	c.dimensions.CompareAndSwap(0, int64(length))
	switch want := int(c.dimensions.Load()); {
	case length == want:
	case c.target.Existing.GetDimensions() > 0:
		return document.Errorf(document.Invalid, "the vector has %d dimensions, and the model has learned from %d", length, want)
	default:
		c.refuseAll(fmt.Errorf("some vectors have %d dimensions and others %d, but a model takes one length", min(length, want), max(length, want)))
	}
	return nil
}

func (c *checker) countLabel(label string) {
	key, most := model.LabelKey(label), c.target.settings.MaxLabels
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.labels[key]:
	case len(c.labels) < most:
		c.labels[strings.Clone(key)] = true
	default:
		way := "raise --max-labels"
		if c.target.Existing != nil {
			way = "learn into a new model with a higher --max-labels"
		}
		c.refuseAll(fmt.Errorf("the rows would take the model past its limit of %s labels: check --label-column, or %s", figure.Count(most), way))
	}
}
