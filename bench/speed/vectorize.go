package main

import (
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
)

//go:embed vectorize.py
var hashingVectorizer string

// vectorize times Sluice with HashingVectorizer's own settings, and with its defaults,
// which add IDF and more features. The package runs on one core. Only the command's
// time includes reading the file and writing the vectors out.
func (b *bench) vectorize(ctx context.Context) error {
	lab.Table("Documents vectorized a second (and times scikit-learn)",
		"workload", "HashingVectorizer", "package hashing, same settings", "sluice vectorize, same settings",
		"package hashing, defaults", "sluice vectorize, defaults")
	for _, c := range []struct {
		workload, kind string
		rows           int
	}{{"sms", "words", 360_000}, {"sms", "chars", 90_000}, {"imdb", "words", 26_000}, {"imdb", "chars", 5_000}} {
		if !workloads.Has(c.workload) {
			continue
		}
		w, err := b.Workload(c.workload, scaled(c.rows))
		if err != nil {
			return err
		}
		if err := b.vectorizeRow(ctx, w, c.kind); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) vectorizeRow(ctx context.Context, w lab.Workload, kind string) error {
	input := b.Path("input.jsonl")
	if err := w.Write(input, lab.JSONLines); err != nil {
		return err
	}
	title, ranges := "word 1-2 grams", []string{"--ngrams", "1-2"}
	words, characters := hashing.Range{Min: 1, Max: 2}, hashing.Range{}
	if kind == "chars" {
		title, ranges = "character 3-5 grams", []string{"--ngrams", "0", "--char-ngrams", "3-5"}
		words, characters = hashing.Range{}, hashing.Range{Min: 3, Max: 5}
	}
	same := hashing.Counts()
	same.Signed = true
	var docs []*document.Document
	for example := range w.All() {
		docs = append(docs, &example.Document)
	}

	inProcess := func(config hashing.Config) func() (time.Duration, error) {
		config.NGrams, config.CharNGrams = words, characters
		var scratch hashing.Scratch
		var vectors hashing.Vectors
		return func() (time.Duration, error) {
			featurizer, err := hashing.New(config)
			if err != nil {
				return 0, err
			}
			started := time.Now()
			for some := range slices.Chunk(docs, 64) {
				vectors.Reset()
				featurizer.AppendAll(&vectors, some, &scratch)
				for i := range some {
					learner.Weighting{Norm: learner.L2Norm}.Normalize(vectors.Of(i))
				}
			}
			return time.Since(started), nil
		}
	}
	command := func(settings ...string) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			usage, err := b.Sluice(ctx, b.Path("data"), slices.Concat([]string{"vectorize", input}, settings, ranges)...)
			return usage.Wall, err
		}
	}
	best, err := lab.BestOfEach(*rounds,
		func() (time.Duration, error) {
			if !tools.Has("sklearn") {
				return 0, nil
			}
			return lab.SelfTimed(ctx, *python, hashingVectorizer, kind, input)
		},
		inProcess(same), command("--preset", "counts", "--signed", "--norm", "l2"),
		inProcess(hashing.Default()), command())
	if err != nil {
		return err
	}
	cells, peer := []string{w.Name + ", " + title, ""}, best[0]
	if peer > 0 {
		cells[1] = lab.Rate(w.Rows, peer)
	}
	for _, took := range best[1:] {
		cell := lab.Rate(w.Rows, took)
		if peer > 0 {
			cell += " (" + lab.Ratio(peer.Seconds()/took.Seconds()) + ")"
		}
		cells = append(cells, cell)
	}
	lab.Row(cells...)
	return nil
}
