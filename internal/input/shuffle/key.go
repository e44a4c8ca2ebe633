package shuffle

import (
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/internal/base/textkey"
	"github.com/sluice/sluice/internal/input/reading"
)

// mix folds x into h. For a given h, different x give different results.
func mix(h, x uint64) uint64 {
	h = (h + x*0x9e3779b97f4a7c15 + 1) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>32) * 0x94d049bb133111eb
	return h ^ h>>29
}

// ContentKeys hashes, into dst's memory, what a model learns from each row. It leaves out the id, and what
// saving a file again may change, so that such a file keeps its order. Rows with one key
// keep the order in which they came, so a model must not tell them apart. An interrupted
// run is recognized by these keys, so they must not change between releases.
func ContentKeys(dst []uint64, b *document.Batch) []uint64 {
	labels := make([]uint64, len(b.LabelNames()))
	for i, label := range b.LabelNames() {
		for _, c := range []byte(spellingKey(label)) {
			labels[i] = (labels[i] ^ uint64(c)) * 0x100000001b3
		}
	}
	fields := make([]fieldHash, len(b.FieldKeys()))
	for i, key := range b.FieldKeys() {
		fields[i] = fieldHash{xxhash.Sum64String(key.Name), key.Kind.HoldsNumber()}
		if fields[i].number {
			fields[i].name = mix(fields[i].name, textkey.Of(""))
		}
	}
	keys, onlyText := scratch.Resize(dst, b.Len()), b.OnlyText()
	for row := range keys {
		key := textkey.Of(b.Text(row))
		for _, label := range b.Labels(row) {
			key = mix(key, labels[label])
		}
		if !onlyText {
			key = mixExtras(key, b, row, fields)
		}
		keys[row] = key
	}
	return keys
}

type fieldHash struct {
	name   uint64
	number bool
}

func mixExtras(key uint64, b *document.Batch, row int, fields []fieldHash) uint64 {
	if user := b.User(row); user != "" {
		key = mix(key+1, xxhash.Sum64String(user))
	}
	if message := reading.View(b.Mail(row)); message != "" {
		if strings.HasPrefix(message, "From ") {
			_, message, _ = strings.Cut(message, "\n")
		}
		key = mix(key+2, textkey.Of(message))
	}
	numbers, values := b.Fields(row)
	for i, v := range values { // a sum, because their order means nothing
		if f := fields[numbers[i]]; f.number {
			key += mix(f.name, math.Float64bits(v.Number()))
		} else {
			key += mix(mix(f.name, textkey.Of(b.TextOf(v))), 0)
		}
	}
	for _, x := range b.Vector(row) {
		key = mix(key, uint64(math.Float32bits(x)))
	}
	if b.Correction(row) {
		key = mix(key+4, 0)
	}
	if weight, _ := b.Weight(row); weight != 1 {
		key = mix(key+3, math.Float64bits(weight))
	}
	return key
}
