package embedding

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// probe goes to the encoder with every request. Its vector shows whether the
// encoder that answered this very request is the one that the model knows.
// Saved fingerprints depend on it, so it can never change.
const probe = "Why was my order of 3 lamps late?"

// company joins the probe once, to show how much a batch's other texts move it.
const company = "Dear all, the 2 old bridges (north & south) will be closed on Friday: take the ferry, or walk!"

// Distances are between unit vectors. Unrelated encoders are about 1.4 apart.
const (
	sketchSize = 32
	// leastTolerance forgives rounding, which differs between machines.
	leastTolerance = 0.05
	// An encoder that quantises each batch to 8 bits has a noise of about 0.1.
	// It is forgiven a multiple of the noise that it showed at first.
	noiseMargin = 2.5
	mostNoise   = 0.25
)

// A sketch is an encoder's fingerprint: random projections of its answer to the
// probe. Unlike a hash, they keep distances, so rounding noise can be forgiven.
type sketch struct {
	dimensions  int
	maxBytes    int
	tolerance   float64
	projections [sketchSize]float64
}

func newSketch(unit []float32) sketch {
	s := sketch{dimensions: len(unit)}
	for i, x := range unit {
		signs := xxhash.Sum64([]byte{byte(i), byte(i >> 8)})
		for j := range s.projections {
			s.projections[j] += float64(x) * (1 - 2*float64(signs>>j&1))
		}
	}
	return s
}

// distance estimates how far apart the sketched vectors are.
func (s sketch) distance(other sketch) float64 {
	if s.dimensions != other.dimensions {
		return math.Inf(1)
	}
	var sum float64
	for j, x := range s.projections {
		sum += (x - other.projections[j]) * (x - other.projections[j])
	}
	return math.Sqrt(sum / sketchSize)
}

func (s sketch) String() string {
	numbers := make([]string, sketchSize)
	for j, x := range s.projections {
		numbers[j] = strconv.FormatFloat(x, 'f', 2, 64)
	}
	return fmt.Sprintf("encoder:%d:%d:%.2f:%s", s.dimensions, s.maxBytes, s.tolerance, strings.Join(numbers, ","))
}

func parseSketch(fingerprint string) (s sketch, ok bool) {
	var list string
	_, err := fmt.Sscanf(fingerprint, "encoder:%d:%d:%f:%s", &s.dimensions, &s.maxBytes, &s.tolerance, &list)
	numbers := strings.Split(list, ",")
	if err != nil || len(numbers) != sketchSize || s.dimensions < 1 || s.dimensions > maxDimensions || s.maxBytes < 1 {
		return s, false
	}
	for j, number := range numbers {
		if s.projections[j], err = strconv.ParseFloat(number, 64); err != nil {
			return s, false
		}
	}
	return s, true
}
