package model

import (
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
)

// hashed holds the features of a run of documents.
type hashed struct {
	hashing.Vectors
	queued []*document.Document
}

var empty document.Document

// queue adds a document to those to hash, or if it is invalid an empty one.
func (h *hashed) queue(doc *document.Document, err *document.Error) {
	if err != nil {
		doc = &empty
	}
	h.queued = append(h.queued, doc)
}

func (h *hashed) hash(f *hashing.Featurizer, s *hashing.Scratch) {
	h.Reset()
	f.AppendAll(&h.Vectors, h.queued, s)
	h.Features = slices.Grow(h.Features, 2*fetchAhead)
	clear(h.queued)
	h.queued = h.queued[:0]
}

// fetchAhead is how many features early the learner asks for their memory.
const fetchAhead = 192

// give makes the i-th document's features those of in. Whatever lies past the last
// document's does no harm as a guess.
func (h *hashed) give(in *learner.Input, i int) {
	start := h.Start(i)
	in.Features, in.Ahead = h.Features[start:h.Ends[i]], h.Features[start+fetchAhead:cap(h.Features)]
}
