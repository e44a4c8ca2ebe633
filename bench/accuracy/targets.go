package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// An answer is a prediction that has met the truth.
type answer struct {
	document.Prediction
	right bool
}

// serve scores each example, and then learns it if asked. It keeps the answers of one label, or all.
func serve(m *model.Model, stream examples, label string, learning bool) (answers []answer) {
	for _, e := range stream {
		if p := m.Score(e.Document, document.ScoreOptions{}); label == "" || p.Label == label {
			answers = append(answers, answer{p, p.Label == e.Labels[0]})
		}
		if learning {
			learn(m, examples{e})
		}
	}
	return answers
}

// reached returns, in percent, the precision and coverage of the answers that were not unsure.
func reached(answers []answer) (precision, coverage float64) {
	var sure, right float64
	for _, a := range answers {
		if !a.Unsure {
			if sure++; a.right {
				right++
			}
		}
	}
	return 100 * right / max(sure, 1), 100 * sure / float64(len(answers))
}

// hindsight returns the highest coverage, in percent, that a fixed threshold has at a precision.
func hindsight(answers []answer, target float64) (coverage float64) {
	right := 0.0
	for i, a := range slices.SortedFunc(slices.Values(answers), func(a, b answer) int { return cmp.Compare(b.Probability, a.Probability) }) {
		if a.right {
			right++
		}
		if right >= target*float64(i+1) {
			coverage = 100 * float64(i+1) / float64(len(answers))
		}
	}
	return coverage
}

func aimed(label string, target float64) *model.Model {
	m, edit := trained(), model.Edit{TargetPrecision: &target}
	if label != "" {
		learn(m, examples{document.Labelled(label, label)})
		edit = model.Edit{LabelTargetPrecisions: map[string]float64{label: target}}
	}
	must(0, m.Edit(edit))
	return m
}

// targets draws each run's stream and held-out rows at random from all of a set.
func (b *bench) targets(context.Context) error {
	const runs, mostRows = 40, 16_000
	lab.Table("A precision target", "set", "target", "whole stream: % of runs met", "coverage", "in hindsight", "its second half: % of runs met", "precision", "coverage", "in hindsight", "held out: % of runs met", "precision", "coverage", "in hindsight")
	for _, c := range []struct {
		set, label string
		target     float64
	}{{"banking77", "", 0.95}, {"agnews", "", 0.95}, {"sms", "", 0.95}, {"agnews", "", 0.98}, {"sms", "", 0.99}, {"sms", "spam", 0.95}} {
		means := make([]float64, 12)
		for run := range runs {
			rows := shuffled(slices.Concat(b.set(c.set).train, b.set(c.set).test), run)
			rows = rows[:min(len(rows), mostRows)]
			m, cut := aimed(c.label, c.target), len(rows)*3/4
			first, second := serve(m, rows[:cut/2], c.label, true), serve(m, rows[cut/2:cut], c.label, true)
			for i, answers := range [][]answer{slices.Concat(first, second), second, serve(m, rows[cut:], c.label, false)} {
				precision, coverage := reached(answers)
				met := 0.0
				if precision >= 100*c.target || coverage == 0 {
					met = 100
				}
				for j, figure := range []float64{met, precision * coverage, coverage, hindsight(answers, c.target)} {
					means[4*i+j] += figure / runs
				}
			}
		}
		for i := 1; i < len(means); i += 4 {
			means[i] /= means[i+1] // the precision of all runs' sure answers together
		}
		printRow(fmt.Sprint(strings.TrimSpace(c.set+" "+c.label), " | ", c.target), slices.Delete(means, 1, 2)...)
	}

	lab.Table("A target of 0.95 when two labels are swapped", "set", "precision before", "coverage", "the next 500", "coverage", "the 1,500 after", "coverage", "the rest", "coverage")
	for _, name := range []string{"banking77", "agnews", "sms"} {
		rows := shuffled(slices.Concat(b.set(name).train, b.set(name).test), 1)
		rows = rows[:min(len(rows), mostRows)]
		m, half := aimed("", 0.95), len(rows)/2
		after := changed(rows[half:], swapFirstTwo(labelsOf(rows)))
		learn(m, rows[:half-1000])
		var row []float64
		for _, part := range []examples{rows[half-1000 : half], after[:500], after[500:2000], after[2000:]} {
			precision, coverage := reached(serve(m, part, "", true))
			row = append(row, precision, coverage)
		}
		printRow(name, row...)
	}
	return nil
}

// merges joins two labels of a set, or the two halves of one whose examples went by two names.
func (b *bench) merges(context.Context) error {
	const pairs = 5
	for _, synonyms := range []bool{false, true} {
		lab.Table(map[bool]string{false: "Merging two labels", true: "Merging two names of one label"}[synonyms], "set",
			"recall: one removed", "merged", "learned anew", "precision: merged", "learned anew", "accuracy: merged", "learned anew")
		for _, name := range []string{"banking77", "news20", "agnews"} {
			s, means := b.set(name), make([]float64, 7)
			for pair := range pairs {
				labels, order := labelsOf(s.train), seeded(pair)
				order.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
				from, into, train := labels[0], labels[1], shuffled(s.train, pair)[:min(len(s.train), 10_000)]
				if synonyms {
					from = "synonym"
					train = changed(train, func(i int, e *document.Example) {
						if i%2 == 0 && e.Labels[0] == into {
							e.Labels = []string{from}
						}
					})
				}
				join := func(_ int, e *document.Example) {
					if e.Labels[0] == from {
						e.Labels = []string{into}
					}
				}
				removed, merged, anew, test := trained(train), trained(train), trained(changed(train, join)), changed(s.test, join)
				must(0, removed.Edit(model.Edit{RemoveLabels: []string{from}}))
				must(0, merged.Edit(model.Edit{MergeLabels: map[string]string{from: into}}))
				own, _ := split(test, into)
				precision := func(m *model.Model) float64 {
					answers := serve(m, test, into, false)
					return accuracy(m, own) * float64(len(own)) / float64(len(answers))
				}
				for j, figure := range []float64{
					accuracy(removed, own), accuracy(merged, own), accuracy(anew, own), precision(merged), precision(anew), accuracy(merged, test), accuracy(anew, test),
				} {
					means[j] += figure / pairs
				}
			}
			printRow(name, means...)
		}
	}
	return nil
}
