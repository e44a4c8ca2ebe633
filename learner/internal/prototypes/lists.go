package prototypes

import (
	"slices"

	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// mostListed bounds the prototypes of a label into which others were merged.
const mostListed = 4 * tuning.MaxPrototypes

type prototype struct {
	// direction has length 1, and times length it is the sum of some examples' directions.
	direction []float32
	length    float64
}

// lists has some prototypes for each label.
type lists struct {
	labels [][]prototype
	// cells counts the numbers in all of them.
	cells int
}

func (l *lists) of(label int) []prototype {
	if label < len(l.labels) {
		return l.labels[label]
	}
	return nil
}

// nearest returns which of a label's prototypes has the largest product with a vector, or -1.
func (l *lists) nearest(label int, vector []float32) (at int, product float32) {
	at = -1
	for i, own := range l.of(label) {
		if x := dense.Dot(own.direction, vector); at < 0 || x > product {
			at, product = i, x
		}
	}
	return at, product
}

func (l *lists) add(label int, own prototype) {
	for len(l.labels) <= label {
		l.labels = append(l.labels, nil)
	}
	l.labels[label], l.cells = append(l.labels[label], own), l.cells+len(own.direction)
}

func (l *lists) take(label, at int) prototype {
	own := l.labels[label][at]
	l.labels[label], l.cells = slices.Delete(l.labels[label], at, at+1), l.cells-len(own.direction)
	return own
}

func (l *lists) clear(label int) {
	for len(l.of(label)) > 0 {
		l.take(label, 0)
	}
}

func (l *lists) remove(label int) {
	if l.clear(label); label < len(l.labels) {
		l.labels = slices.Delete(l.labels, label, label+1)
	}
}

func (l *lists) transfer(file *codec.Codec, labels, dimensions int) {
	codec.Slice(file, &l.labels, labels, func(list *[]prototype) {
		codec.Slice(file, list, mostListed, func(own *prototype) {
			if file.Reading() && file.Claim(4*dimensions+32) {
				own.direction, l.cells = make([]float32, dimensions), l.cells+dimensions
			}
			file.Float64(&own.length)
			file.Floats(own.direction)
			file.Check(own.length > 0 && own.length < 1e6 && portable.Abs(dense.Dot(own.direction, own.direction)-1) < 0.01, "a prototype is out of range")
		})
	})
}
