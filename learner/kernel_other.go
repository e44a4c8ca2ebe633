//go:build !amd64 || purego

package learner

import "github.com/sluice/sluice/document"

func sumRows(sums []float32, pages [][]uint32, rows []scaledRow) { sumRowsGo(sums, pages, rows) }

func exponentials(dst, src []float32, scale float32) float64 { return exponentialsGo(dst, src, scale) }

func prefetchSlots([]slot, uint32, []document.Feature) {}

func prefetchRows([][]uint32, []scaledRow) {}
