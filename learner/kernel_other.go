//go:build !amd64 || purego

package learner

import "github.com/sluice/sluice/document"

func weigh(entries []entry, features []document.Feature, t *table, f *factors, w *weighing, _ []document.Feature) {
	weighGo(entries, features, t, f, w)
}

func scaleValues(entries []entry, by float32) {
	scaleValuesGo(entries, by)
}

func adapt(entries []entry, slots []slot, a *adaptation, rates []float32) {
	adaptGo(entries, slots, a, rates)
}

func listRows(rows []sampleRow, sample []entry, w *weights) int {
	return listRowsGo(rows, sample, w.slots)
}

func sumRows(sums []float32, a *arena, rows []sampleRow, sample []entry) {
	sumRowsGo(sums, a, rows, sample)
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
