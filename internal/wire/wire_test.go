package wire

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// list draws nil for an empty list, as decoding gives.
func list[T any](t *rapid.T, item *rapid.Generator[T]) []T {
	return append([]T(nil), rapid.SliceOfN(item, 0, 3).Draw(t, "list")...)
}

var anyExample = rapid.Custom(func(t *rapid.T) (e document.Example) {
	word, number := rapid.StringN(0, 4, -1), rapid.Float64()
	e.ID, e.User, e.Vector = word.Draw(t, "id"), word.Draw(t, "user"), list(t, rapid.Float32())
	if content := list(t, rapid.Byte()); rapid.Bool().Draw(t, "mail") {
		e.Mail = content
	} else {
		e.Text = string(content)
	}
	e.Fields = list(t, rapid.Custom(func(t *rapid.T) document.Field {
		name, text := word.Draw(t, "name"), word.Draw(t, "text")
		return rapid.SampledFrom([]document.Field{
			document.Text(name, text), document.Category(name, text), document.Number(name, number.Draw(t, "number")),
		}).Draw(t, "field")
	}))
	e.Labels, e.Weight, e.Correction = list(t, word), rapid.Ptr(number, true).Draw(t, "weight"), rapid.Bool().Draw(t, "correction")
	return e
})

// Requests are recycled between the checks, so anything left over would show.
func TestRequestsSurviveTheWire(t *testing.T) {
	var encoder Encoder
	rapid.Check(t, func(t *rapid.T) {
		examples := list(t, anyExample)
		var learn, score []byte
		for i := range examples {
			learn, score = encoder.AppendExample(learn, &examples[i]), encoder.AppendDocument(score, &examples[i].Document)
		}
		// The standard decoder checks UTF-8, so this holds only if raw_text is used.
		if err := proto.Unmarshal(learn, new(sluicev1.LearnBatchRequest)); err != nil {
			t.Fatal(err)
		}
		l, learnErr := DecodeLearnRequest(learn)
		// A later request must not disturb one that is still in use.
		_, _ = DecodeLearnRequest(encoder.AppendExample(nil, new(document.Labelled("later", "later"))))
		s, scoreErr := DecodeScoreRequest(score)
		if err := errors.Join(learnErr, scoreErr); err != nil || len(l.Batch) != len(examples) || len(s.Batch) != len(examples) {
			t.Fatalf("items were lost: %v", err)
		}
		elements := 0
		for i, want := range examples {
			got := l.Batch[i]
			got.Labels = append([]string(nil), got.Labels...)
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(s.Batch[i], want.Document) {
				t.Fatalf("got %+v and %+v, want %+v", got, s.Batch[i], want)
			}
			elements += 1 + len(want.Fields) + len(want.Labels) + min(len(want.Vector), 1)
		}
		if got := CountElements(new(sluicev1.LearnRequest).ProtoReflect().Descriptor(), learn, 1000); got != elements {
			t.Fatalf("counted %d elements of %d", got, elements)
		}
		l.Release()
		s.Release()
	})
}

func TestAnswersSurviveTheWire(t *testing.T) {
	want := []document.Prediction{
		{
			ID: "a", Label: "x", Probability: 0.75, Unsure: true, Evidence: 0.5, Labels: []string{"x", "y"},
			Scores: []document.LabelScore{{Label: "x", Probability: 0.75}, {Label: "y", Probability: 0.25}},
			Explanation: &document.Explanation{Logit: 1, Bias: -1, Contributions: []document.Contribution{
				{Term: "word", Field: "subject", Start: 2, End: 6, Value: 2},
			}},
		},
		{},
		{ID: "c", Err: document.Errorf(document.Limit, "too long")},
		{Scores: []document.LabelScore{{Label: "z"}}},
	}
	var encoder Encoder
	var data []byte
	for i := range want {
		data = encoder.AppendPrediction(data, &want[i])
	}
	got, revision, err := DecodeScoreResponse(nil, Append(data, &sluicev1.ScoreResponse{Revision: 7}))
	clear(data)
	if err != nil || revision != 7 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %d, %v", got, revision, err)
	}

	receipt := document.Receipt{
		Learned: 2, Duplicates: 1, Created: true, Revision: 7, Predictions: want,
		Rejected: []document.Rejection{{Index: 2, Err: document.Errorf(document.Invalid, "no label")}},
	}
	if got, err := DecodeReceipt(AppendReceipt(nil, &receipt)); err != nil || !reflect.DeepEqual(got, receipt) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	var encoder Encoder
	example := document.Labelled("some text", "label")
	example.Fields = []document.Field{document.Number("n", 1)}
	prediction := document.Prediction{Label: "label", Scores: []document.LabelScore{{Label: "label"}}}
	buffer := make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(10, func() { encoder.AppendPrediction(encoder.AppendExample(buffer, &example), &prediction) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestErrorsSurviveTheWire(t *testing.T) {
	across := func(err error) error { return FromStatus(status.ErrorProto(status.Convert(Status(err)).Proto())) }
	for code := document.Invalid; code <= document.Forbidden; code++ {
		sent := &document.Error{Code: code, Reason: "why\xff"}
		if code == document.SequenceGap {
			sent.Expected = 42
		}
		err := across(fmt.Errorf("where: %w", sent))
		got, _ := errors.AsType[*document.Error](err)
		if got == nil || *got != (document.Error{Code: code, Reason: "where: why\uFFFD", Expected: sent.Expected}) || IsTooLarge(err) {
			t.Errorf("code %d came back as %+v", code, got)
		}
	}
	if !IsTooLarge(across(TooLarge("split it"))) || !errors.Is(across(context.DeadlineExceeded), context.DeadlineExceeded) || across(nil) != nil {
		t.Error("an error changed its kind")
	}
}

// Whatever the fast decoder accepts, the count made beforehand must cover.
func FuzzCountCoversDecoding(f *testing.F) {
	var encoder Encoder
	for seed := range 5 {
		f.Add(encoder.AppendExample(nil, new(anyExample.Example(seed))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		counted := CountElements(new(sluicev1.LearnRequest).ProtoReflect().Descriptor(), data, len(data))
		request, err := DecodeLearnRequest(data)
		if err != nil {
			return
		}
		defer request.Release()
		for _, example := range request.Batch {
			counted -= 1 + len(example.Fields) + len(example.Labels)
		}
		if counted < 0 {
			t.Errorf("%d elements were not counted", -counted)
		}
	})
}
