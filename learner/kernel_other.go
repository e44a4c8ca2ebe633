//go:build !amd64 || purego

package learner

import "github.com/sluice/sluice/document"

func sumRows(sums []float32, pages [][]uint32, rows []scaledRow) { sumRowsGo(sums, pages, rows) }

func exponentials(dst, src []float32, scale float32) float64 { return exponentialsGo(dst, src, scale) }

func prefetchSlots([]slot, uint32, []document.Feature) {}

func prefetchRows([][]uint32, []scaledRow) {}

func weigh(entries []entry, slots []slot, factors *factorTable, counted, refMask uint32, sums *weighed) {
	weighGo(entries, slots, factors, counted, refMask, sums)
}

func adapt(entries []entry, slots []slot, a *adaptation, rates []float32) {
	adaptGo(entries, slots, a, rates)
}

func topTwo(logits []float32) (first, second float32) { return topTwoGo(logits) }

func prefetchRowsOf([][]uint32, []slot, uint32, []document.Feature) {}

func scaleValues(entries []entry, by float32) { scaleValuesGo(entries, by) }
