//go:build !purego

package weights

import (
	"golang.org/x/sys/cpu"

	"github.com/sluice/sluice/document"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

func weigh(entries []Entry, features []document.Feature, t *table, f *factors, w *weighing, ahead []document.Feature) {
	if hasAVX2 {
		weighAVX2(entries, features, t, f, w, ahead)
	} else {
		weighGo(entries, features, t, f, w)
	}
}

func scaleValues(entries []Entry, by float32) {
	if hasAVX2 {
		scaleValuesAVX2(entries, by)
	} else {
		scaleValuesGo(entries, by)
	}
}

func adapt(entries []Entry, slots []slot, a *adaptation, rates []float32) {
	if hasAVX2 {
		adaptAVX2(entries, slots, a, rates)
	} else {
		adaptGo(entries, slots, a, rates)
	}
}

func listRows(rows []sampleRow, sample []Entry, w *Matrix) int {
	if hasAVX2 {
		return listRowsAVX2(rows, sample, w)
	}
	return listRowsGo(rows, sample, w.slots)
}

func sumRows(sums []float32, a *arena, rows []sampleRow, sample []Entry) {
	if hasAVX2 {
		sumRowsAVX2(sums, rows, sample)
	} else {
		sumRowsGo(sums, a, rows, sample)
	}
}

func addEntries(sums []float32, entries []Entry, w *Matrix) bool {
	if hasAVX2 {
		return addEntriesAVX2(sums, entries, w)
	}
	return addEntriesGo(sums, entries, w)
}

func addRows(gradient []float32, a *arena, rows []sampleRow, rates []float32) {
	if hasAVX2 {
		addRowsAVX2(gradient, rows, rates)
	} else {
		addRowsGo(gradient, a, rows, rates)
	}
}

func rank(logits []float32, labels int, by float32) (best int, first, second float32) {
	if hasAVX2 {
		return rankAVX2(logits, labels, by)
	}
	return rankGo(logits, labels, by)
}

func exponentials(dst, src []float32, top, scale float32) float64 {
	if hasAVX2 {
		return exponentialsAVX2(dst, src, top, scale)
	}
	return exponentialsGo(dst, src, top, scale)
}

func descend(chances []float32, s *slope) float32 {
	if hasAVX2 {
		return descendAVX2(chances, s)
	}
	return descendGo(chances, s)
}

func enter(entries *Entry, counts *uint32, features []document.Feature, ahead *document.Feature, t *table) (unseen int) {
	if hasAVX2 {
		return enterAVX2(entries, counts, features, ahead, t)
	}
	return enterGo(entries, counts, features, t)
}

func weighRun(r *Run, f *factors) {
	if hasAVX2 {
		weighRunAVX2(r, f)
	} else {
		weighRunGo(r, f)
	}
}

func stepRun(r *Run, slots []slot, rule *PairRule) {
	if hasAVX2 {
		stepRunAVX2(r, slots, rule)
	} else {
		stepRunGo(r, slots, rule)
	}
}

//go:noescape
func weighAVX2(entries []Entry, features []document.Feature, t *table, f *factors, w *weighing, ahead []document.Feature)

//go:noescape
func scaleValuesAVX2(entries []Entry, by float32)

//go:noescape
func adaptAVX2(entries []Entry, slots []slot, a *adaptation, rates []float32)

//go:noescape
func listRowsAVX2(rows []sampleRow, sample []Entry, w *Matrix) int

//go:noescape
func sumRowsAVX2(sums []float32, rows []sampleRow, sample []Entry)

//go:noescape
func addEntriesAVX2(sums []float32, entries []Entry, w *Matrix) bool

//go:noescape
func addRowsAVX2(gradient []float32, rows []sampleRow, rates []float32)

//go:noescape
func rankAVX2(logits []float32, labels int, by float32) (best int, first, second float32)

//go:noescape
func exponentialsAVX2(dst, src []float32, top, scale float32) float64

//go:noescape
func descendAVX2(chances []float32, s *slope) float32

//go:noescape
func enterAVX2(entries *Entry, counts *uint32, features []document.Feature, ahead *document.Feature, t *table) (unseen int)

//go:noescape
func weighRunAVX2(r *Run, f *factors)

//go:noescape
func stepRunAVX2(r *Run, slots []slot, rule *PairRule)
