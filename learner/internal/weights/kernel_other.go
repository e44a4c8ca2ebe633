//go:build !amd64 || purego

package weights

import "github.com/sluice/sluice/document"

func weigh(entries []Entry, features []document.Feature, t *table, f *factors, w *weighing, _ []document.Feature) {
	weighGo(entries, features, t, f, w)
}

func scaleValues(entries []Entry, by float32) {
	scaleValuesGo(entries, by)
}

func adapt(entries []Entry, slots []slot, a *adaptation, rates []float32) {
	adaptGo(entries, slots, a, rates)
}

func listRows(rows []sampleRow, sample []Entry, w *Matrix) int {
	return listRowsGo(rows, sample, w.slots)
}

func sumRows(sums []float32, a *arena, rows []sampleRow, sample []Entry) {
	sumRowsGo(sums, a, rows, sample)
}

func addEntries(sums []float32, entries []Entry, w *Matrix) bool {
	return addEntriesGo(sums, entries, w)
}

func addRows(gradient []float32, a *arena, rows []sampleRow, rates []float32) {
	addRowsGo(gradient, a, rows, rates)
}

func rank(logits []float32, labels int, by float32) (best int, first, second float32) {
	return rankGo(logits, labels, by)
}

func exponentials(dst, src []float32, top, scale float32) float64 {
	return exponentialsGo(dst, src, top, scale)
}

func descend(chances []float32, s *slope) float32 {
	return descendGo(chances, s)
}

func enter(entries *Entry, counts *uint32, features []document.Feature, _ *document.Feature, t *table) (unseen int) {
	return enterGo(entries, counts, features, t)
}

func weighRun(r *Run, f *factors) {
	weighRunGo(r, f)
}

func stepRun(r *Run, slots []slot, rule *PairRule) {
	stepRunGo(r, slots, rule)
}
