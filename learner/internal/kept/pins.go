package kept

import (
	"math"
	"slices"

	"github.com/sluice/sluice/learner/internal/features"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Pin keeps a correction, and drops the near-duplicates that contradict it, so
// that rehearsal cannot bring their labels back.
func (r *Reservoir) Pin(in *features.Input, target *features.Target) {
	r.discard(r.contradicts(in, target.Labels))
	if 4*packedWords(in, target)+overhead > maxExampleBytes {
		return
	}
	pins := &r.pins
	pins.keep(pack(in, target, r.bucketBits))
	for pins.bytes > tuning.PinBytes || len(pins.examples) > tuning.MaxPins {
		pins.bytes -= pins.examples[0].bytes()
		pins.examples = slices.Delete(pins.examples, 0, 1)
		pins.cursor = min(pins.cursor, len(pins.examples))
	}
}

// Withdraw drops the examples and pins that have a target's labels, and an input's very features.
// One that Keep has made heavier only loses the target's weight.
func (r *Reservoir) Withdraw(in *features.Input, target *features.Target) {
	own := pack(in, target, r.bucketBits)
	r.discard(func(e *example) bool {
		if e.user() != in.User || !slices.Equal(e.words[headerWords:], own.words[headerWords:]) {
			return false
		}
		left := math.Float32frombits(e.words[targetWeight]) - target.Weight
		e.words[targetWeight] = math.Float32bits(left)
		return left < target.Weight/2
	})
}

// Unoffer takes one of a label's examples out of the count of those offered.
func (r *Reservoir) Unoffer(k int) { r.groups[k+1].offered -= min(r.groups[k+1].offered, 1) }

// Pins returns how many there are.
func (r *Reservoir) Pins() int { return len(r.pins.examples) }

// NextPin hands out the pins, one after the other. There must be one.
func (r *Reservoir) NextPin() (*features.Input, *features.Target) {
	r.pins.cursor = r.pins.cursor%len(r.pins.examples) + 1
	return r.handOut(r.pins.examples[r.pins.cursor-1])
}

func (r *Reservoir) contradicts(in *features.Input, labels []int) func(*example) bool {
	own := sketchOf(len(in.Features), func(i int) uint32 { return in.Features[i].Bucket })
	return func(e *example) bool { return e.resembles(own, in.User, r.bucketBits) && !e.hasLabels(labels) }
}
