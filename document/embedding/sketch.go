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

const (
	sketchSize = 16
	// tolerance is how far apart, as unit vectors, two answers to the probe may
	// lie. Half-precision arithmetic moves one by about 0.001; unrelated
	// encoders are about 1.4 apart.
	tolerance = 0.05
)

// A sketch is an encoder's fingerprint: random projections of its answer to the
// probe. Unlike a hash, they keep distances, so rounding noise can be forgiven.
type sketch struct {
	dimensions  int
	maxBytes    int
	projections [sketchSize]float64
}

func newSketch(unit []float32, maxBytes int) sketch {
	s := sketch{dimensions: len(unit), maxBytes: maxBytes}
	for i, x := range unit {
		signs := xxhash.Sum64([]byte{byte(i), byte(i >> 8)})
		for j := range s.projections {
			s.projections[j] += float64(x) * (1 - 2*float64(signs>>j&1))
		}
	}
	return s
}

func (s sketch) matches(other sketch) bool {
	var sum float64
	for j, x := range s.projections {
		sum += (x - other.projections[j]) * (x - other.projections[j])
	}
	return s.dimensions == other.dimensions && math.Sqrt(sum/sketchSize) <= tolerance
}

func (s sketch) String() string {
	numbers := make([]string, sketchSize)
	for j, x := range s.projections {
		numbers[j] = strconv.FormatFloat(x, 'f', 3, 64)
	}
	return fmt.Sprintf("encoder:%d:%d:%s", s.dimensions, s.maxBytes, strings.Join(numbers, ","))
}

func parseSketch(fingerprint string) (s sketch, ok bool) {
	var list string
	_, err := fmt.Sscanf(fingerprint, "encoder:%d:%d:%s", &s.dimensions, &s.maxBytes, &list)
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
