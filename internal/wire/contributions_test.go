package wire

import (
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

func TestContributionsTravelAsGeneratedCodeWouldCarryThem(t *testing.T) {
	text := rapid.SampledFrom([]string{"", "free", "ü", "bad \xff", strings.Repeat("x", 110), strings.Repeat("long ", 4000)})
	place := rapid.SampledFrom([]int{0, 1, 127, 128, 1 << 20})
	contribution := rapid.Custom(func(t *rapid.T) document.Contribution {
		return document.Contribution{
			Term: text.Draw(t, "term"), Field: text.Draw(t, "field"), Start: place.Draw(t, "start"), End: place.Draw(t, "end"),
			Value: rapid.SampledFrom([]float64{0, -1.5, 1e-300}).Draw(t, "value"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		var e Encoder
		var own []byte
		var want []document.Prediction
		message := new(sluicev1.ScoreResponse)
		for _, list := range rapid.SliceOfN(rapid.SliceOf(contribution), 1, 3).Draw(t, "lists") {
			p := document.Prediction{ID: "a", Label: "spam", Relevance: 0.5, Explanation: &document.Explanation{Bias: float64(len(list) % 2), Contributions: list}}
			own, message.Predictions = e.AppendPrediction(own, &p), append(message.Predictions, PredictionToProto(&p))
			want = append(want, predictionFromProto(PredictionToProto(&p)))
		}
		if read := new(sluicev1.ScoreResponse); proto.Unmarshal(own, read) != nil || !proto.Equal(read, message) {
			t.Fatalf("generated code reads %v, want %v", read, message)
		}
		generated, _ := proto.Marshal(message)
		for _, data := range [][]byte{own, generated} {
			if got, _, _, err := DecodeScoreResponse(nil, data); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v and %v, want %+v", got, err, want)
			}
			if _, _, _, err := DecodeScoreResponse(nil, data[:len(data)-1]); document.CodeOf(err) != document.Invalid {
				t.Fatalf("a response that is cut short gives %v", err)
			}
		}
	})
}
