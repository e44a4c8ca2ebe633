package model

import (
	"slices"

	"github.com/sluice/sluice/document"
)

// hashed holds the features of a run of documents, end to end.
type hashed struct {
	features []document.Feature
	ends     []int
}

func (h *hashed) reset() { h.features, h.ends = h.features[:0], h.ends[:0] }

// endDocument says that the features appended since its last call are one document's.
func (h *hashed) endDocument() { h.ends = append(h.ends, len(h.features)) }

// expect makes room for the features of so many more documents like those so far.
// Left to append, a large batch would allocate five times its size on the way.
func (h *hashed) expect(documents int) {
	if n := len(h.features); n > 0 && cap(h.features)-n < 2*n/len(h.ends) {
		h.features = slices.Grow(h.features, min(n/len(h.ends)*documents*9/8, 8*n))
	}
}

// of returns the i-th document's features, or none past the last.
func (h *hashed) of(i int) []document.Feature {
	switch {
	case i >= len(h.ends):
		return nil
	case i == 0:
		return h.features[:h.ends[0]]
	}
	return h.features[h.ends[i-1]:h.ends[i]]
}

// prefetch keeps the table's memory two documents ahead of the i-th. A turn's
// first document has had no such start.
func (m *Model) prefetch(h *hashed, i int, first bool) {
	if first {
		m.learner.Prefetch(nil, h.of(i))
		m.learner.Prefetch(nil, h.of(i+1))
	}
	m.learner.Prefetch(h.of(i+1), h.of(i+2))
}
