package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/bench/internal/datasets"
	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/tools/evaluate"
	"github.com/sluice/sluice/model"
)

// Test accuracies: the least that CI accepts, and the peers'. docs/learning.md says how those were run.
var published = []struct {
	name            string
	floor, vw, best float64
}{
	{"sms", 98.98, 98.12, 98.57}, {"banking77", 90.15, 85.88, 89.64}, {"news20", 86.57, 81.31, 86.64}, {"news20-clean", 71.18, 63.36, 70.78},
	{"zh", 90.11, 90.41, 90.41}, {"imdb", 90.76, 90.30, 90.75}, {"agnews", 89.58, 88.68, 89.26}, {"spamassassin", 99.12, 99.01, 99.34},
	{"langid", 97.31, 93.57, 94.44}, {"events-system", 99.59, 99.81, 100},
}

type examples = []document.Example

type set struct{ train, test examples }

type bench struct {
	*lab.Lab
	sets map[string]set
}

type failure struct{ error }

// must ends the run on an error that only missing or broken data, or a broken product, gives.
func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func (b *bench) set(name string) set {
	if _, ok := b.sets[name]; !ok {
		train := must(datasets.Train(b.Data, name))
		if cut := len(train) * 3 / 4; *validate {
			b.sets[name] = set{train[:cut], train[cut:]}
		} else {
			b.sets[name] = set{train, must(datasets.Test(b.Data, name))}
		}
	}
	return b.sets[name]
}

// perSet prints a row of figures for each set, and their means.
func (b *bench) perSet(figures func(i int, s set) []float64) {
	var means []float64
	for i, p := range published {
		row := figures(i, b.set(p.name))
		means = append(means, make([]float64, len(row)-len(means))...)
		for j, figure := range row {
			means[j] += figure / float64(len(published))
		}
		printRow(p.name, row...)
	}
	printRow("mean", means...)
}

func printRow(name string, figures ...float64) {
	cells := []string{name}
	for _, figure := range figures {
		cells = append(cells, fmt.Sprintf("%.2f", figure))
	}
	lab.Row(cells...)
}

func trained(streams ...examples) *model.Model {
	return learn(must(model.New(model.Defaults())), streams...)
}

func learn(m *model.Model, streams ...examples) *model.Model {
	for _, stream := range streams {
		if rejected := m.Learn(stream...).Rejected; len(rejected) > 0 {
			panic(failure{rejected[0].Err})
		}
	}
	return m
}

func predict(m *model.Model, test examples, top int) []document.Prediction {
	return m.ScoreBatch(nil, datasets.Documents(test), document.ScoreOptions{Top: top})
}

// accuracy is in percent.
func accuracy(m *model.Model, test examples) float64 {
	return 100 - 100*float64(len(mistakes(m, test)))/float64(len(test))
}

func mistakes(m *model.Model, test examples) (wrong examples) {
	for i, p := range predict(m, test, 0) {
		if p.Label != test[i].Labels[0] {
			wrong = append(wrong, test[i])
		}
	}
	return wrong
}

// report evaluates predictions that list every label.
func report(test examples, predictions []document.Prediction, multiLabel bool) *evaluate.Report {
	var labels []string
	for _, s := range predictions[0].Scores {
		labels = append(labels, s.Label)
	}
	e := evaluate.New(labels, multiLabel)
	for i := range test {
		must(0, e.Add(document.BatchOf(test[i]), 0, &predictions[i], func() string { return "" }))
	}
	return e.Report(0.99)
}

func split(all examples, label string) (with, without examples) {
	for _, e := range all {
		if e.Labels[0] == label {
			with = append(with, e)
		} else {
			without = append(without, e)
		}
	}
	return with, without
}

func labelsOf(all examples) (labels []string) {
	for _, e := range all {
		labels = append(labels, e.Labels...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

func sorted(all examples) examples {
	return slices.SortedStableFunc(slices.Values(all), func(a, b document.Example) int { return strings.Compare(a.Labels[0], b.Labels[0]) })
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func shuffled(all examples, seed int) examples {
	all = slices.Clone(all)
	seeded(seed).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// changed returns a copy in which change has been at each example.
func changed(all examples, change func(i int, e *document.Example)) examples {
	all = slices.Clone(all)
	for i := range all {
		change(i, &all[i])
	}
	return all
}
