package learner

import (
	"math"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/portable"
)

// The reservoir's size, and the part of it that one memory takes beside its words.
var (
	reservoirBytes = 24 << 20
	memoryOverhead = 256
)

// A memory is an example kept for rehearsal, packed into words:
//
//	header | labels | numbers (field, value's two halves) | dense | features
//
// A feature is its bucket in the low bits and its value, as a signed fraction
// of the largest, in the rest.
type memory struct {
	words []uint32
	// sketch is a MinHash of the features, a byte for each of eight bins.
	sketch uint64
}

// The header's words.
const (
	labelCount = iota
	numberCount
	denseCount
	largestValue
	lessonWeight
	userLow
	userHigh
	headerWords
)

func (m memory) bytes() int { return 4*len(m.words) + memoryOverhead }

func (m memory) labels() []uint32 { return m.words[headerWords:][:m.words[labelCount]] }

func (m memory) user() uint64 { return uint64(m.words[userHigh])<<32 | uint64(m.words[userLow]) }

func packedWords(in *Input, lesson Lesson) int {
	return headerWords + len(lesson.Labels) + 3*len(in.Numbers) + len(in.Dense) + len(in.Features)
}

func pack(in *Input, lesson Lesson, bits int) memory {
	var largest uint32
	for _, f := range in.Features {
		largest = max(largest, math.Float32bits(abs(f.Value)))
	}
	words := append(make([]uint32, 0, packedWords(in, lesson)),
		uint32(len(lesson.Labels)), uint32(len(in.Numbers)), uint32(len(in.Dense)),
		largest, math.Float32bits(lesson.Weight), uint32(in.User), uint32(in.User>>32))
	for _, k := range lesson.Labels {
		words = append(words, uint32(k))
	}
	for _, n := range in.Numbers {
		value := math.Float64bits(n.Value)
		words = append(words, uint32(n.Field), uint32(value), uint32(value>>32))
	}
	for _, value := range in.Dense {
		words = append(words, math.Float32bits(value))
	}
	scale := levels(bits) / max(math.Float32frombits(largest), 1e-20)
	for _, f := range in.Features {
		words = append(words, uint32(int32(f.Value*scale))<<bits|f.Bucket)
	}
	return memory{words, sketch(in.Features)}
}

func levels(bits int) float32 { return float32(int32(1)<<min(31-bits, 20) - 1) }

// unpack reuses the slices of in and lesson.
func (m memory) unpack(in *Input, lesson *Lesson, bits int) {
	*in = Input{in.Features[:0], m.user(), in.Numbers[:0], in.Dense[:0]}
	*lesson = Lesson{Labels: lesson.Labels[:0], Weight: math.Float32frombits(m.words[lessonWeight])}
	for _, k := range m.labels() {
		lesson.Labels = append(lesson.Labels, int(k))
	}
	words := m.words[headerWords+len(lesson.Labels):]
	for range m.words[numberCount] {
		in.Numbers = append(in.Numbers, Number{int(words[0]), math.Float64frombits(uint64(words[2])<<32 | uint64(words[1]))})
		words = words[3:]
	}
	for _, word := range words[:m.words[denseCount]] {
		in.Dense = append(in.Dense, math.Float32frombits(word))
	}
	scale := math.Float32frombits(m.words[largestValue]) / levels(bits)
	for _, word := range words[len(in.Dense):] {
		in.Features = append(in.Features, document.Feature{Bucket: word & (1<<bits - 1), Value: float32(int32(word)>>bits) * scale})
	}
}

func sketch(features []document.Feature) (sketch uint64) {
	var least [8]uint32
	for _, f := range features {
		least[f.Bucket%8] = max(least[f.Bucket%8], f.Bucket)
	}
	for _, bucket := range least {
		sketch = sketch<<8 | uint64(bucket>>3&0xFF)
	}
	return sketch
}

// A shelf holds the memories of one label.
type shelf struct {
	memories []memory
	bytes    int
	// offered counts the examples that could have been kept.
	offered uint64
	share   share
}

// shelfFor returns the shelf of an example's first label. Shelf 0 is for
// examples that have none.
func shelfFor(labels []int) int {
	if len(labels) == 0 {
		return 0
	}
	return labels[0] + 1
}

// A reservoir keeps a bounded sample of past examples, with room shared evenly
// among the labels that need it.
type reservoir struct {
	shelves []shelf
	bytes   int
}

// leastAdmission is the share of examples kept however long the stream is, so
// that the sample follows it.
const leastAdmission = 1. / 64

func (r *reservoir) offer(in *Input, lesson Lesson, bits int, random *portable.Random) {
	s := &r.shelves[shelfFor(lesson.Labels)]
	s.offered++
	size := 4*packedWords(in, lesson) + memoryOverhead
	if size > reservoirBytes/64 {
		return
	}
	crowded := r.bytes+size > reservoirBytes && s.bytes*len(r.shelves) >= reservoirBytes
	if crowded && !lesson.Correction && random.Float() > max(leastAdmission, ratio(uint64(len(s.memories)), s.offered)) {
		return
	}
	for r.bytes+size > reservoirBytes {
		fullest := &r.shelves[0]
		for i := range r.shelves {
			if r.shelves[i].bytes > fullest.bytes {
				fullest = &r.shelves[i]
			}
		}
		r.drop(fullest, random.Below(len(fullest.memories)))
	}
	r.keep(s, pack(in, lesson, bits))
}

func (r *reservoir) keep(s *shelf, m memory) {
	s.memories = append(s.memories, m)
	s.bytes += m.bytes()
	r.bytes += m.bytes()
}

// drop moves the shelf's last memory into the place of its i-th.
func (r *reservoir) drop(s *shelf, i int) {
	s.bytes -= s.memories[i].bytes()
	r.bytes -= s.memories[i].bytes()
	last := len(s.memories) - 1
	s.memories[i], s.memories[last] = s.memories[last], memory{}
	s.memories = s.memories[:last]
}

// removeLabel drops the memories that have a label, and renumbers the others.
func (r *reservoir) removeLabel(k int) {
	for i := range r.shelves {
		s := &r.shelves[i]
		for j := len(s.memories) - 1; j >= 0; j-- {
			labels := s.memories[j].labels()
			if slices.Contains(labels, uint32(k)) {
				r.drop(s, j)
				continue
			}
			for at := range labels {
				if labels[at] > uint32(k) {
					labels[at]--
				}
			}
		}
	}
	r.shelves = slices.Delete(r.shelves, k+1, k+2)
}
