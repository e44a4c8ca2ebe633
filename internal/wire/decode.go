package wire

import (
	"bytes"
	"slices"
	"sync"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// Decoded batches are recycled with their items, unless they are larger than this.
const mostRecycledItems = 1 << 13

var (
	learnMessages  = sync.Pool{New: func() any { return new(sluicev1.LearnRequest) }}
	learnRequests  = sync.Pool{New: func() any { return new(LearnRequest) }}
	scoreRequests  = sync.Pool{New: func() any { return new(ScoreRequest) }}
	scoreResponses = sync.Pool{New: func() any { return new(sluicev1.ScoreResponse) }}
)

// A LearnRequest is a decoded LearnRequest or LearnBatchRequest.
type LearnRequest struct {
	Model, Producer string
	Sequence        uint64
	Offsets         []uint64
	Predict         bool
	Batch           []document.Example
	labels          []string
}

// DecodeLearnRequest decodes without copying: all strings in the result point
// into data, and are not checked for UTF-8.
func DecodeLearnRequest(data []byte) (*LearnRequest, error) {
	// Many requests wait for the disk at once. The generated message does not wait
	// with them, so that the same one stays in the processor's cache.
	m := learnMessages.Get().(*sluicev1.LearnRequest)
	if err := m.UnmarshalVTUnsafe(data); err != nil {
		return nil, Malformed(err)
	}
	r, n := learnRequests.Get().(*LearnRequest), len(m.Examples)
	*r = LearnRequest{
		Model: m.Model, Producer: m.Producer, Sequence: m.Sequence, Offsets: m.Offsets, Predict: m.Predict,
		Batch: slices.Grow(r.Batch[:0], n)[:n], labels: slices.Grow(r.labels[:0], n),
	}
	for i, e := range m.Examples {
		readExample(&r.Batch[i], e)
		var room []string // the usual single label is copied, so that its list can be reused
		if len(e.Labels) == 1 {
			r.labels = append(r.labels, e.Labels[0])
			r.Batch[i].Labels = slices.Clip(r.labels[len(r.labels)-1:])
			e.Labels[0], room = "", e.Labels[:0]
		}
		if e.Document != nil {
			*e.Document = sluicev1.Document{}
		}
		*e = sluicev1.Example{Document: e.Document, Labels: room}
	}
	if n <= mostRecycledItems {
		*m = sluicev1.LearnRequest{Examples: m.Examples[:0]}
		learnMessages.Put(m)
	}
	return r, nil
}

// Release recycles the request. Nothing may refer to it afterwards.
func (r *LearnRequest) Release() {
	if len(r.Batch) <= mostRecycledItems {
		clear(r.Batch)
		clear(r.labels)
		*r = LearnRequest{Batch: r.Batch, labels: r.labels}
		learnRequests.Put(r)
	}
}

// A ScoreRequest is a decoded ScoreRequest or ScoreBatchRequest.
type ScoreRequest struct {
	sluicev1.ScoreRequest
	Batch []document.Document
}

// DecodeScoreRequest decodes without copying, as DecodeLearnRequest does.
func DecodeScoreRequest(data []byte) (*ScoreRequest, error) {
	r := scoreRequests.Get().(*ScoreRequest)
	if err := r.UnmarshalVTUnsafe(data); err != nil {
		return nil, Malformed(err)
	}
	r.Batch = slices.Grow(r.Batch, len(r.Documents))[:len(r.Documents)]
	for i, m := range r.Documents {
		readDocument(&r.Batch[i], m)
		*m = sluicev1.Document{}
	}
	return r, nil
}

// Release recycles the request. Nothing may refer to it afterwards.
func (r *ScoreRequest) Release() {
	if len(r.Documents) > mostRecycledItems {
		return
	}
	clear(r.Batch)
	r.ScoreRequest, r.Batch = sluicev1.ScoreRequest{Documents: r.Documents[:0]}, r.Batch[:0]
	scoreRequests.Put(r)
}

// DecodeScoreResponse appends a response's predictions to dst and returns its
// revision. Their strings share one copy of data.
func DecodeScoreResponse(dst []document.Prediction, data []byte) ([]document.Prediction, uint64, error) {
	r := scoreResponses.Get().(*sluicev1.ScoreResponse)
	if err := r.UnmarshalVTUnsafe(bytes.Clone(data)); err != nil {
		return dst, 0, Malformed(err)
	}
	start, revision := len(dst), r.Revision
	dst = slices.Grow(dst, len(r.Predictions))[:start+len(r.Predictions)]
	for i, m := range r.Predictions {
		readPrediction(&dst[start+i], m)
		*m = sluicev1.Prediction{}
	}
	if len(r.Predictions) <= mostRecycledItems {
		*r = sluicev1.ScoreResponse{Predictions: r.Predictions[:0]}
		scoreResponses.Put(r)
	}
	return dst, revision, nil
}

// DecodeReceipt decodes a LearnResponse or a LearnBatchResponse.
func DecodeReceipt(data []byte) (document.Receipt, error) {
	var m sluicev1.LearnResponse
	if err := m.UnmarshalVT(data); err != nil {
		return document.Receipt{}, Malformed(err)
	}
	r := document.Receipt{Learned: int(m.Learned), Duplicates: int(m.Duplicates), Created: m.Created, Revision: m.Revision}
	for _, rejection := range m.Rejected {
		r.Rejected = append(r.Rejected, document.Rejection{Index: int(rejection.Index), Err: itemError(rejection.Code, rejection.Reason)})
	}
	for _, p := range m.Predictions {
		r.Predictions = append(r.Predictions, PredictionFromProto(p))
	}
	return r, nil
}

// Malformed reports a message that could not be decoded.
func Malformed(cause error) error {
	return document.Errorf(document.Invalid, "the message is not valid sluice.v1 protobuf: %v", cause)
}
