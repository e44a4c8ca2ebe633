package shuffle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/model"
)

const maxSpellings = 1 << 16 // far more than a model takes labels

// spellingKey is a model's rule for telling labels apart, applied after full-width
// letters are narrowed. The spellings that share one are shown to the model as one.
func spellingKey(label string) string { return model.LabelKey(width.Fold.String(label)) }

// spellings counts the ways in which labels are written. A model shows a label
// as it first meets it, which after a shuffle might be the one row with a slip.
type spellings map[string]int

func (s spellings) count(b *document.Batch) {
	counts := make([]int, len(b.LabelNames()))
	for row := range b.Len() {
		for _, label := range b.Labels(row) {
			counts[label]++
		}
	}
	for i, label := range b.LabelNames() {
		if counts[i] > 0 && len(s) < maxSpellings {
			s[strings.Clone(label)] += counts[i]
		}
	}
}

// usual maps each rarer spelling of a label, by letter case or width, to its
// commonest. The warning names two labels that may be one.
func (s spellings) usual() (usual map[string]string, warning string) {
	if len(s) == maxSpellings {
		return nil, ""
	}
	labels := slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(b, a))
	})
	usual = map[string]string{}
	first := map[string]string{}
	for _, label := range labels {
		if commoner, ok := first[spellingKey(label)]; ok {
			usual[label] = commoner
		} else {
			first[spellingKey(label)] = label
		}
	}
	for _, label := range labels {
		if bare := strings.TrimRight(label, ".,;:"); bare != label && first[spellingKey(bare)] != "" {
			return usual, fmt.Sprintf("%s and %s are kept as two labels", reading.Quoted(first[spellingKey(bare)]), reading.Quoted(label))
		}
	}
	return usual, ""
}

// Respell gives a batch's labels their usual spellings. It may run on any goroutine.
func (s *Spool) Respell(b *document.Batch) {
	if !slices.ContainsFunc(b.LabelNames(), func(label string) bool { return s.usual[label] != "" }) {
		return
	}
	var usual, numbers []uint32
	for _, label := range b.LabelNames() {
		usual = append(usual, b.LabelNumber(cmp.Or(s.usual[label], label)))
	}
	for row := range b.Len() {
		numbers = numbers[:0]
		for _, label := range b.Labels(row) {
			numbers = append(numbers, usual[label])
		}
		b.SetLabelNumbers(row, numbers)
	}
}
