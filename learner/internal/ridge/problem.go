package ridge

import (
	"iter"

	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// A Problem holds examples by feature. Features are numbered as they first appear, so that
// no result depends on their places.
type Problem struct {
	// These have each example's.
	labels  []int
	weights []float32

	columns []column
	// columnAt has, for each place, its column's number plus one.
	columnAt []int32
	// added lists the values by example, and cells by column.
	added, cells []cell
	ends         []int
	// hashed counts the values that are not a vector's.
	hashed int
}

type column struct {
	at uint32
	// Its cells are so many from start on, the latest example first. Until there are cells,
	// start is where its latest value was added.
	start, count int32
	// stress multiplies the products of its values.
	stress    float32
	dimension bool
}

// A cell is a value, and the number of its column or its example.
type cell struct {
	of    int32
	value float32
}

// NewProblem returns one with no examples, for entries at so many places, and with room for so many.
func NewProblem(places, entries int) Problem {
	return Problem{columnAt: make([]int32, places), added: make([]cell, 0, entries), columns: make([]column, 0, min(places, entries))}
}

// Len returns the number of examples.
func (p *Problem) Len() int { return len(p.labels) }

// Add takes an example, but for its bias.
func (p *Problem) Add(s *weights.Sample, label int, weight float32) {
	first := len(p.added)
	p.hashed += s.Hashed
	for i, e := range s.Entries[:len(s.Entries)-1] {
		if p.columnAt[e.At] == 0 {
			p.columns = append(p.columns, column{at: e.At, dimension: i >= s.Hashed})
			p.columnAt[e.At] = int32(len(p.columns))
		}
		c := p.columnAt[e.At] - 1
		// A user's copy of a feature may fall into the bucket of another.
		if own := &p.columns[c]; own.count > 0 && int(own.start) >= first {
			p.added[own.start].value += e.Value
		} else {
			own.start, own.count = int32(len(p.added)), own.count+1
			p.added = append(p.added, cell{c, e.Value})
		}
	}
	p.labels, p.weights, p.ends = append(p.labels, label), append(p.weights, weight), append(p.ends, len(p.added))
}

// transpose fills the cells and sets the stresses, so that the mean example has length 1.
func (p *Problem) transpose() {
	var end int32
	examples := float32(p.Len())
	stress := NewStress(examples, float32(p.hashed))
	for i := range p.columns {
		c := &p.columns[i]
		end += c.count
		if c.start, c.stress = end, stress.Of(float32(c.count)); c.dimension {
			c.stress = tuning.VectorStress
		}
	}
	p.cells = make([]cell, len(p.added))
	var squares float32
	first := 0
	for i, end := range p.ends {
		for _, v := range p.added[first:end] {
			c := &p.columns[v.of]
			c.start--
			p.cells[c.start] = cell{int32(i), v.value}
			squares += float32(c.stress * float32(v.value*v.value))
		}
		first = end
	}
	for i := range p.columns {
		p.columns[i].stress *= examples / max(squares, 1e-10)
	}
}

// products returns the examples' products with themselves and with earlier ones.
func (p *Problem) products() table {
	p.transpose()
	n := p.Len()
	t, spread := newTable(n, n), make([]float32, wholeLanes(n))
	for _, c := range p.columns {
		cells := p.cells[c.start:][:c.count]
		// The kernel is quicker for a common feature, zeros and all.
		if len(cells) > 16+n/8 {
			clear(spread)
			for _, a := range cells {
				spread[a.of] = a.value
			}
			for _, a := range cells {
				dense.AddScaled(t.first(int(a.of), int(a.of)+1), spread, c.stress*a.value)
			}
			continue
		}
		for i, a := range cells {
			row, by := t.row(int(a.of)), c.stress*a.value
			for _, b := range cells[i:] {
				row[b.of] += float32(by * b.value)
			}
		}
	}
	return t
}

// A Feature is what a fit has for one place.
type Feature struct {
	At uint32
	// Weights has each label's, and Squares sums the examples' squared values.
	Weights []float32
	Squares float32
}

// Features yields those of a fit of this problem. Each holds until the next.
func (p *Problem) Features(f *Fit) iter.Seq[Feature] {
	return func(yield func(Feature) bool) {
		labels := len(f.Intercepts)
		row := make([]float32, wholeLanes(labels))
		for _, c := range p.columns {
			clear(row)
			var squares float32
			for _, a := range p.cells[c.start:][:c.count] {
				dense.AddScaled(row, f.parts.first(int(a.of), labels), c.stress*a.value)
				squares += float32(min(p.weights[a.of], 1) * float32(a.value*a.value))
			}
			if !yield(Feature{c.at, row[:labels], squares}) {
				return
			}
		}
	}
}
