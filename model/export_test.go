package model_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model"
)

func exported(t *testing.T, m *model.Model, form model.Form) ([]byte, *model.Model) {
	t.Helper()
	var file bytes.Buffer
	err := m.Export(&file, form)
	loaded, loadErr := model.Load(bytes.NewReader(file.Bytes()), math.MaxInt64)
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), loaded
}

// sectionNames reads the name that starts each run of frames.
func sectionNames(file []byte) (names []string) {
	file = file[len("SLUICEMD")+4:]
	for starts := true; len(file) > 0; {
		size := binary.LittleEndian.Uint32(file)
		if starts {
			names = append(names, string(file[8:8+binary.LittleEndian.Uint32(file[4:])]))
		}
		file, starts = file[8+size:], size == 0
	}
	return names
}

func TestAPlainExportHoldsNoExamplesScoresTheSameAndLearnsOn(t *testing.T) {
	g := newTopics(1, 5)
	m := trained(t, g.everything(600))
	file, plain := exported(t, m, model.Plain)
	// A new section belongs here only if no example's features can be read from it.
	harmless := []string{
		"settings", "labels", "inputs", "constants", "base rates", "numbers", "vectors", "centroids", "prototypes", "users", "calibration", "default threshold",
		"weights", "accumulators", "regime", "rehearsal", "figures", "drift", "usual inputs", "sketches", "noise", "scope", "breakdown",
		"offsets", "rulings", "history", "label names", "targets", "graded answers", "columns", "coasting", "",
	}
	for _, name := range sectionNames(file) {
		if !slices.Contains(harmless, name) {
			t.Errorf("a plain export has the section %q", name)
		}
	}
	for _, e := range g.everything(100) {
		if got, want := plain.Score(e.Document, document.ScoreOptions{}), m.Score(e.Document, document.ScoreOptions{}); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	more, test := g.mixed(300), g.mixed(500)
	atLeast(t, "accuracy after more examples", accuracy(learn(t, plain, more...), test), accuracy(learn(t, m, more...), test)-3)
}

func TestACompactExportScoresAlikeAndRefusesToLearn(t *testing.T) {
	bayes := func(s *model.Settings) { s.Learner.Algorithm = learner.NaiveBayes }
	for name, c := range map[string]struct {
		labels  int
		changes []func(*model.Settings)
	}{
		"two labels": {labels: 2}, "five": {labels: 5}, "sparse rows": {labels: 150},
		"multi-label": {5, []func(*model.Settings){multiLabel}}, "naive Bayes": {5, []func(*model.Settings){bayes}},
	} {
		g := newTopics(2, c.labels)
		m := newModel(t, c.changes...)
		exported(t, m, model.Compact)
		m.Learn(slices.Concat(g.everything(400), g.mixed(600))...)
		file, compact := exported(t, m, model.Compact)
		if again, _ := exported(t, reloaded(t, m), model.Compact); !bytes.Equal(file, again) {
			t.Errorf("%s: one model gave two files", name)
		}
		var off float64
		test := slices.Concat(g.everything(100), g.mixed(100))
		for _, e := range test {
			off += math.Abs(float64(compact.Score(e.Document, document.ScoreOptions{}).Probability - m.Score(e.Document, document.ScoreOptions{}).Probability))
		}
		atMost(t, name+": the mean change of a probability", off/float64(len(test)), 0.01)
		for _, form := range []model.Form{model.Plain, model.Whole, model.Compact} {
			_, passedOn := exported(t, compact, form)
			if r := passedOn.Learn(test[0]); r.Learned != 0 || !errors.Is(r.Rejected[0].Err, model.ErrCompact) {
				t.Errorf("%s: exported again in form %d, it gave %+v", name, form, r)
			}
		}
	}
}
