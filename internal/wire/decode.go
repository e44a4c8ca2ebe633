package wire

import (
	"bytes"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// DecodeScoreResponse appends the predictions that a response has as messages to dst, and
// returns its packed ones and its revision. Their strings share one copy of data.
func DecodeScoreResponse(dst []document.Prediction, data []byte) ([]document.Prediction, Packed, uint64, error) {
	var response sluicev1.ScoreResponse
	var prediction sluicev1.Prediction
	for data = bytes.Clone(data); len(data) > 0; {
		var err error
		tag, value, rest := cut(data)
		if tag == predictionTag {
			dst = append(dst, document.Prediction{})
			err = decodePrediction(&dst[len(dst)-1], &prediction, value)
		} else {
			err = response.UnmarshalVTUnsafe(data[:len(data)-len(rest)])
		}
		if data = rest; err != nil {
			return dst, Packed{}, 0, Malformed(err)
		}
	}
	packed, err := openPacked(response.PackedPredictions)
	return dst, packed, response.Revision, err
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
		r.Predictions = append(r.Predictions, predictionFromProto(p))
	}
	packed, err := openPacked(m.PackedPredictions)
	r.Predictions = packed.MoveTo(r.Predictions)
	return r, err
}

// Malformed reports a message that could not be decoded.
func Malformed(cause error) error {
	return document.Errorf(document.Invalid, "the message is not valid sluice.v1 protobuf: %v", cause)
}
