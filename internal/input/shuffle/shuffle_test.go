package shuffle

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input/reading"
)

func TestEveryRowComesBackWhole(t *testing.T) {
	texts := rapid.SampledFrom([]string{"", "a", "\nb", strings.Repeat("long ", 40)})
	examples := rapid.Custom(func(t *rapid.T) document.Example {
		e := document.Labelled(texts.Draw(t, "text"), rapid.SliceOfN(rapid.StringMatching("[a-e]"), 0, 2).Draw(t, "labels")...)
		if rapid.Bool().Draw(t, "plain") {
			return e
		}
		e.ID, e.User, e.Mail = texts.Draw(t, "id"), texts.Draw(t, "user"), []byte(texts.Draw(t, "mail"))
		e.Vector, e.Correction = rapid.SliceOfN(rapid.Float32Range(-1, 1), 0, 2).Draw(t, "vector"), rapid.Bool().Draw(t, "correction")
		e.Weight = rapid.Ptr(rapid.Float64Range(0, 2), true).Draw(t, "weight")
		e.Fields = rapid.SliceOfN(rapid.SampledFrom([]document.Field{document.Number("n", 1.5), document.Category("c", "k"), document.Text("n", "")}), 0, 3).Draw(t, "fields")
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		s := New(rapid.Bool().Draw(t, "shuffled"), rapid.SampledFrom([]int{1 << 10, 1 << 20}).Draw(t, "memory"))
		defer s.Close()
		s.packer.bytes = maxNameBytes - rapid.IntRange(0, 1000).Draw(t, "room for names")
		want, got := map[int]document.Example{}, map[int]document.Example{}
		for _, some := range rapid.SliceOfN(rapid.SliceOfN(examples, 1, 10), 1, 3).Draw(t, "batches") {
			b := reading.NewBatch(nil, 0)
			for row := range some {
				b.AddExample(&some[row])
				b.Origins = append(b.Origins, reading.Origin{Line: len(want)})
				want[len(want)] = b.Example(row)
			}
			b.Keys = ContentKeys(nil, &b.Batch)
			if err := s.Add(b); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := s.Finish(t.Context()); err != nil {
			t.Fatal(err)
		}
		err := s.Drain(nil, 0, func(b *reading.Batch) error {
			for row, origin := range b.Origins {
				if _, again := got[origin.Line]; again {
					return fmt.Errorf("row %d came twice", origin.Line)
				}
				got[origin.Line] = b.Example(row)
			}
			return nil
		})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v; %v", got, want, err)
		}
	})
}
