// Package prototypes keeps a few typical vectors of each label. Weights draw one flat border
// between two labels, but a label's examples lie in clumps, and the nearest clump often
// settles a narrow call. How much it counts is learned, and is nothing where it does not.
package prototypes

import (
	"slices"

	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Prototypes has those of each label. Its vectors are standardised.
type Prototypes struct {
	// A prototype starts as one example's vector, and waits until a different one joins it. Only then
	// does it vote, so that scoring reads no example and an export can leave them all out.
	voting, waiting lists
	// weight turns a cosine into a logit.
	weight  float64
	records [len(choices)]record
}

// unit returns what scales a vector to length 1, or 0 if it has no direction.
func unit(vector []float32) float32 {
	if squares := dense.Dot(vector, vector); squares > 1e-12 {
		return 1 / portable.Sqrt(squares)
	}
	return 0
}

// Add has a vector wait while its label has room, and otherwise join the nearest prototype.
// All count alike, since a heavy one would otherwise be its prototype.
func (p *Prototypes) Add(label int, vector []float32) {
	scale := unit(vector)
	if scale == 0 {
		return
	}
	from, at, product := p.nearest(label, vector)
	if product*scale > tuning.SamePrototype {
		return
	}
	waiting := len(p.waiting.of(label))
	if at < 0 || waiting < tuning.MaxWaiting && waiting+len(p.voting.of(label)) < tuning.MaxPrototypes && p.Bytes() < tuning.PrototypeBytes {
		direction := slices.Clone(vector)
		dense.Scale(direction, scale)
		p.waiting.add(label, prototype{direction, 1})
		return
	}
	own := from.take(label, at)
	dense.Scale(own.direction, float32(own.length))
	dense.AddScaled(own.direction, vector, scale)
	if scale = unit(own.direction); scale > 0 {
		dense.Scale(own.direction, scale)
		p.voting.add(label, prototype{own.direction, float64(min(1/scale, tuning.PrototypeHorizon))})
	}
}

// nearest is that of the lists, for both.
func (p *Prototypes) nearest(label int, vector []float32) (from *lists, at int, product float32) {
	at, product = p.voting.nearest(label, vector)
	if other, more := p.waiting.nearest(label, vector); other >= 0 && (at < 0 || more > product) {
		return &p.waiting, other, more
	}
	return &p.voting, at, product
}

// Withdraw drops the prototype that an example most likely went into.
func (p *Prototypes) Withdraw(label int, vector []float32) {
	if from, at, _ := p.nearest(label, vector); at >= 0 {
		from.take(label, at)
	}
}

// Merge gives one label another's prototypes. That may then have more than usual.
func (p *Prototypes) Merge(from, into int) {
	for _, l := range []*lists{&p.voting, &p.waiting} {
		for len(l.of(from)) > 0 && len(p.voting.of(into))+len(p.waiting.of(into)) < mostListed {
			l.add(into, l.take(from, 0))
		}
	}
}

// ForgetLabel drops a label's prototypes.
func (p *Prototypes) ForgetLabel(k int) {
	p.voting.clear(k)
	p.waiting.clear(k)
}

// RemoveLabel drops a label. Those after it move down by one.
func (p *Prototypes) RemoveLabel(k int) {
	p.voting.remove(k)
	p.waiting.remove(k)
}

// Bytes returns about how much memory they hold.
func (p *Prototypes) Bytes() int { return 4 * (p.voting.cells + p.waiting.cells) }

// Transfer saves or loads what scoring reads, for at most so many labels.
func (p *Prototypes) Transfer(file *codec.Codec, labels, dimensions int) {
	file.Float64(&p.weight)
	file.Check(p.weight >= 0 && p.weight <= 100, "the prototypes' weight is out of range")
	for i := range p.records {
		r := &p.records[i]
		file.Float64(&r.mended, &r.spoiled)
		file.Check(r.mended >= 0 && r.spoiled >= 0 && r.mended+r.spoiled < 1e30, "a count is out of range")
	}
	p.voting.transfer(file, labels, dimensions)
}

// TransferWaiting is Transfer for the rest.
func (p *Prototypes) TransferWaiting(file *codec.Codec, labels, dimensions int) {
	p.waiting.transfer(file, labels, dimensions)
}
