package main

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
)

//go:embed vectorize.py
var hashingVectorizer string

func (b *bench) vectorize(ctx context.Context) error {
	lab.Table("Documents vectorized a second (and times scikit-learn)",
		"workload", "HashingVectorizer", "package hashing, one core", "sluice vectorize")
	for _, c := range []struct {
		workload, kind string
		rows           int
	}{{"sms", "words", 120_000}, {"sms", "chars", 30_000}, {"imdb", "words", 10_000}, {"imdb", "chars", 2_000}} {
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
	title, config, args := "word 1-2 grams", hashing.Default(), []string{"vectorize", input}
	if kind == "chars" {
		title, args = "character 3-5 grams", append(args, "--ngrams", "0", "--char-ngrams", "3-5")
		config.NGrams, config.CharNGrams = hashing.Range{}, hashing.Range{Min: 3, Max: 5}
	}
	featurizer, err := hashing.New(config)
	if err != nil {
		return err
	}
	examples := w.Examples()
	var scratch hashing.Scratch
	var features []document.Feature

	best, err := lab.BestOfEach(*rounds,
		func() (time.Duration, error) {
			if !tools.Has("sklearn") {
				return 0, nil
			}
			return lab.SelfTimed(ctx, *python, hashingVectorizer, kind, input)
		},
		func() (time.Duration, error) {
			started := time.Now()
			for i := range examples {
				features = featurizer.Append(features[:0], &examples[i].Document, &scratch)
			}
			return time.Since(started), nil
		},
		func() (time.Duration, error) {
			usage, err := b.Sluice(ctx, b.Path("data"), args...)
			return usage.Wall, err
		})
	if err != nil {
		return err
	}
	cells := []string{w.Name + ", " + title, "", lab.Rate(w.Rows, best[1]), lab.Rate(w.Rows, best[2])}
	if peer := best[0]; peer > 0 {
		cells[1] = lab.Rate(w.Rows, peer)
		cells[2] += " (" + lab.Ratio(peer.Seconds()/best[1].Seconds()) + ")"
		cells[3] += " (" + lab.Ratio(peer.Seconds()/best[2].Seconds()) + ")"
	}
	lab.Row(cells...)
	return nil
}
