package weights

import "math"

// A sampleRow is the row of one of a sample's entries.
type sampleRow struct {
	// pointer is for the assembly alone, and holds only until the arena grows.
	pointer        uintptr
	address, entry uint32
}

// listRowsGo lists the sample's dense rows from the front of rows and the others
// from its back, and returns the number of the first. The assembly starts fetching all.
func listRowsGo(rows []sampleRow, sample []Entry, slots []slot) (dense int) {
	last := len(sample) - 1
	for i, e := range sample {
		slot := &slots[e.At]
		isDense := int(slot.class()+1) / (denseClass + 1)
		rows[last+(dense-last)*isDense] = sampleRow{address: slot.ref, entry: uint32(i)}
		dense, last = dense+isDense, last+isDense-1
	}
	return dense
}

// sumRowsGo sets sums, which is as long as a dense row, to the sum of such rows
// times their entries' values.
func sumRowsGo(sums []float32, a *arena, rows []sampleRow, sample []Entry) {
	clear(sums)
	for _, r := range rows {
		addRow(sums, a.at(r.address, len(sums)), sample[r.entry].Value)
	}
}

// addEntriesGo goes on from sumRowsGo with entries that are not listed. If a row is not
// dense, it returns false and leaves nothing of use in sums.
func addEntriesGo(sums []float32, entries []Entry, w *Matrix) bool {
	for _, e := range entries {
		if w.slots[e.At].class() != denseClass {
			return false
		}
		addRow(sums, w.row(&w.slots[e.At]), e.Value)
	}
	return true
}

func addRow(sums []float32, row []uint32, value float32) {
	for k, weight := range row {
		sums[k] += float32(math.Float32frombits(weight) * value)
	}
}

// addRowsGo adds to each dense row the gradient times its entry's rate.
func addRowsGo(gradient []float32, a *arena, rows []sampleRow, rates []float32) {
	for k, size := range gradient {
		for i := 0; i < len(rows) && size != 0; i++ {
			weight := &a.at(rows[i].address, len(gradient))[k]
			*weight = plus(*weight, size, rates[rows[i].entry])
		}
	}
}
