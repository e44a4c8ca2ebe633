package judge

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/paired"
	"github.com/sluice/sluice/model"
)

// A Comparison adds up how two models do on the same examples.
type Comparison struct {
	paired.Groups
	MultiLabel bool
	// Learned counts the examples that were left out because either model has learned them.
	Learned uint64

	// aliases has each model's present names, by the keys of their old ones.
	aliases [2]map[string]string
}

// A Side is one of the two models.
type Side struct {
	MultiLabel bool
	// Aliases has each label's old names.
	Aliases map[string][]string
}

// NewComparison lets an old name of either model's label stand for it, in the rows and in
// both models' answers. So a model can be compared with a version from before a rename.
func NewComparison(sides [2]Side) (*Comparison, error) {
	if sides[0].MultiLabel != sides[1].MultiLabel {
		return nil, document.Errorf(document.Invalid, "only one of the models is multi-label, so their answers cannot be compared; measure each with `sluice eval`")
	}
	c := &Comparison{MultiLabel: sides[0].MultiLabel, aliases: [2]map[string]string{{}, {}}}
	for i, side := range sides {
		for label, aliases := range side.Aliases {
			for _, old := range aliases {
				c.aliases[i][model.LabelKey(old)] = label
			}
		}
	}
	return c, nil
}

func (c *Comparison) present(names ...string) (present []string) {
	for _, name := range names {
		for _, aliases := range c.aliases {
			name = cmp.Or(aliases[model.LabelKey(name)], name)
		}
		if !slices.Contains(present, name) {
			present = append(present, name)
		}
	}
	return present
}

func (c *Comparison) credit(p *document.Prediction, labels []string) float64 {
	if len(c.aliases[0])+len(c.aliases[1]) > 0 {
		p, labels = &document.Prediction{Label: c.present(p.Label)[0], Labels: c.present(p.Labels...)}, c.present(labels...)
	}
	return model.Credit(p, labels, c.MultiLabel)
}

// Add counts a row, given two predictions that were asked to recognize it. If either has an
// error, it returns that instead.
func (c *Comparison) Add(rows *document.Batch, row int, first, second *document.Prediction) *document.Error {
	switch labels := rows.Example(row).Labels; {
	case first.Err != nil:
		return first.Err
	case second.Err != nil:
		return second.Err
	case len(labels) != 1 && !c.MultiLabel:
		return document.Errorf(document.Invalid, "the example has %d labels; give it one", len(labels))
	case first.Learned || second.Learned:
		c.Learned++
	default:
		c.Groups.Add(model.ContentKey(rows, row), c.credit(first, labels), c.credit(second, labels))
	}
	return nil
}
