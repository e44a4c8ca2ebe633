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

//go:noescape
func sumRowsAVX2(sums []float32, pages [][]uint32, rows []scaledRow)

//go:noescape
func exponentialsAVX2(dst, src []float32, scale float32) float64

//go:noescape
func prefetchSlots(slots []slot, mask uint32, features []document.Feature)

//go:noescape
func prefetchRows(pages [][]uint32, rows []scaledRow)
