//go:build !purego

package learner

import (
	"golang.org/x/sys/cpu"

	"github.com/sluice/sluice/document"
)

func sumRows(sums []float32, pages [][]uint32, rows []scaledRow) {
	if cpu.X86.HasAVX2 {
		sumRowsAVX2(sums, pages, rows)
	} else {
		sumRowsGo(sums, pages, rows)
	}
}

func exponentials(dst, src []float32, scale float32) float64 {
	if cpu.X86.HasAVX2 {
		return exponentialsAVX2(dst, src, scale)
	}
	return exponentialsGo(dst, src, scale)
}

func weigh(entries []entry, slots []slot, factors *factorTable, counted, refMask uint32, sums *weighed) {
	if cpu.X86.HasAVX2 {
		weighAVX2(entries, slots, factors, counted, refMask, sums)
	} else {
		weighGo(entries, slots, factors, counted, refMask, sums)
	}
}

func adapt(entries []entry, slots []slot, a *adaptation, rates []float32) {
	if cpu.X86.HasAVX2 {
		adaptAVX2(entries, slots, a, rates)
	} else {
		adaptGo(entries, slots, a, rates)
	}
}

func topTwo(logits []float32) (first, second float32) {
	if cpu.X86.HasAVX2 {
		return topTwoAVX2(logits)
	}
	return topTwoGo(logits)
}

func scaleValues(entries []entry, by float32) {
	if cpu.X86.HasAVX2 {
		scaleValuesAVX2(entries, by)
	} else {
		scaleValuesGo(entries, by)
	}
}

//go:noescape
func scaleValuesAVX2(entries []entry, by float32)

//go:noescape
func weighAVX2(entries []entry, slots []slot, factors *factorTable, counted, refMask uint32, sums *weighed)

//go:noescape
func adaptAVX2(entries []entry, slots []slot, a *adaptation, rates []float32)

//go:noescape
func topTwoAVX2(logits []float32) (first, second float32)

//go:noescape
func sumRowsAVX2(sums []float32, pages [][]uint32, rows []scaledRow)

//go:noescape
func exponentialsAVX2(dst, src []float32, scale float32) float64

//go:noescape
func prefetchSlots(slots []slot, mask uint32, features []document.Feature)

//go:noescape
func prefetchRows(pages [][]uint32, rows []scaledRow)

//go:noescape
func prefetchRowsOf(pages [][]uint32, slots []slot, mask uint32, features []document.Feature)
