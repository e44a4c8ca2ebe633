package wire

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// An Encoder appends a batch's items to a buffer one at a time. Encoded protobuf
// messages merge when they are joined, so each item is written as a message of
// its own, and a batch can be cut or joined between any two without decoding.
//
// The zero value is usable. One goroutine may use it at a time.
type Encoder struct {
	example       exampleMessage
	row           document.Example
	prediction    sluicev1.Prediction
	learnRequest  sluicev1.LearnRequest
	scoreRequest  sluicev1.ScoreRequest
	contributions []byte
}

// AppendExample appends one of a LearnRequest's examples.
func (e *Encoder) AppendExample(dst []byte, example *document.Example) []byte {
	e.learnRequest.Examples = append(e.learnRequest.Examples[:0], e.example.set(example))
	return Append(dst, &e.learnRequest)
}

// AppendDocument appends one of a ScoreRequest's documents.
func (e *Encoder) AppendDocument(dst []byte, doc *document.Document) []byte {
	e.scoreRequest.Documents = append(e.scoreRequest.Documents[:0], e.example.document.set(doc))
	return Append(dst, &e.scoreRequest)
}

// AppendExampleRow is AppendExample for a row of a batch.
func (e *Encoder) AppendExampleRow(dst []byte, b *document.Batch, row int) []byte {
	b.ReadExample(&e.row, row)
	return e.AppendExample(dst, &e.row)
}

// AppendDocumentRow is AppendDocument for a row of a batch.
func (e *Encoder) AppendDocumentRow(dst []byte, b *document.Batch, row int) []byte {
	b.ReadExample(&e.row, row)
	return e.AppendDocument(dst, &e.row.Document)
}

// AppendPrediction appends one of a ScoreResponse's predictions.
func (e *Encoder) AppendPrediction(dst []byte, p *document.Prediction) []byte {
	writePrediction(&e.prediction, p)
	if e.contributions = e.contributions[:0]; p.Explanation != nil {
		e.contributions = appendContributions(e.contributions, p.Explanation.Contributions)
	}
	size := e.prediction.SizeVT()
	dst = protowire.AppendVarint(append(grown(dst, size+len(e.contributions)+binary.MaxVarintLen64), byte(predictionTag)), uint64(size+len(e.contributions)))
	return append(appendSized(dst, &e.prediction, size), e.contributions...)
}

// AppendReceipt appends a whole LearnResponse, with its predictions packed or not.
func AppendReceipt(dst []byte, r *document.Receipt, pack bool) []byte {
	m := sluicev1.LearnResponse{
		Learned: uint32(r.Learned), Duplicates: uint32(r.Duplicates), Created: r.Created, Revision: r.Revision,
	}
	for _, rejection := range r.Rejected {
		err := ItemErrorToProto(rejection.Err)
		m.Rejected = append(m.Rejected, &sluicev1.Rejection{Index: uint32(rejection.Index), Code: err.Code, Reason: err.Reason})
	}
	if pack && len(r.Predictions) > 0 {
		var packer PredictionPacker
		packer.Add(r.Predictions)
		m.PackedPredictions = packer.Message()
		return Append(dst, &m)
	}
	for i := range r.Predictions {
		m.Predictions = append(m.Predictions, PredictionToProto(&r.Predictions[i]))
	}
	return Append(dst, &m)
}

// A Message is a generated message with the fast encoder.
type Message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
}

// Append appends a message's encoding. It does not check strings for UTF-8.
func Append(dst []byte, m Message) []byte { return appendSized(dst, m, m.SizeVT()) }

func appendSized(dst []byte, m Message, size int) []byte {
	start := len(dst)
	dst = grown(dst, size)[:start+size]
	// Only messages with required fields can fail, and proto3 has none.
	_, _ = m.MarshalToSizedBufferVT(dst[start:])
	return dst
}

// grown makes room for size more bytes. If it must, it at least doubles dst, which append does not.
func grown(dst []byte, size int) []byte {
	if size > cap(dst)-len(dst) {
		return slices.Grow(dst, max(size, len(dst)))
	}
	return dst
}
