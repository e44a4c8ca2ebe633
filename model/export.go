package model

import (
	"io"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/codec"
)

// A Form says how much of a model an exported file holds.
type Form int

// The forms.
const (
	// Plain holds no examples. It gives the same scores, and can go on learning.
	Plain Form = iota
	// Whole also holds the examples that are kept for rehearsal, whose wording a
	// dictionary can recover. It is what Save writes.
	Whole
	// Compact is small, and for scoring only. Its weights are rounded.
	Compact
)

// compactBytes leaves a compact file's other sections room within 2 MB.
const compactBytes = 1_900_000

// exampleSections are those that only a whole file has. A fingerprint would confirm a guess at a document.
var exampleSections = []string{"kept examples", "waiting prototypes", "pins", "fingerprints"}

// ErrCompact refuses to teach a model that came from a Compact file.
var ErrCompact = document.Errorf(document.Invalid, "the model came from a compact export, which can only score; to go on learning, import one made without --compact")

// IsCompact reports whether the model came from a Compact file, and so cannot learn.
func (m *Model) IsCompact() bool { return m.compact }

// Export writes the model as one file that Load reads. It holds up learning, but not scoring.
func (m *Model) Export(w io.Writer, form Form) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	return m.export(w, form)
}

func (m *Model) export(w io.Writer, form Form) error {
	if err := writeHeader(w); err != nil {
		return err
	}
	sections := m.sections()
	if form != Whole {
		sections = without(sections, exampleSections...)
	}
	if form == Compact {
		sections = without(sections[:afterWeights(sections)], append(m.learner.IdleSections(), "sketches")...)
		if rounded, ok := m.learner.CompactWeights(compactBytes); ok {
			sections[len(sections)-1] = rounded
		}
	}
	if sections = append(sections, m.columnsSection()); form == Compact || m.compact {
		sections = append(sections, m.compactSection())
	}
	return m.save(w, sections)
}

func without(sections []codec.Section, names ...string) []codec.Section {
	return slices.DeleteFunc(sections, func(s codec.Section) bool { return slices.Contains(names, s.Name) })
}

// loadableSections lists all that a file of any form may have after its settings.
func (m *Model) loadableSections() []codec.Section {
	sections := m.sections()
	rounded, _ := m.learner.CompactWeights(0)
	return append(slices.Insert(sections, afterWeights(sections), rounded), m.columnsSection(), m.compactSection())
}

// afterWeights returns where the sections begin that scoring does not read.
func afterWeights(sections []codec.Section) int {
	return 1 + slices.IndexFunc(sections, func(s codec.Section) bool { return s.Name == "weights" })
}

// compactSection is empty: that it is there says all.
func (m *Model) compactSection() codec.Section {
	return codec.Section{Name: "scoring only", Transfer: func(c *codec.Codec) {
		if c.Reading() {
			m.compact = true
		}
	}}
}
