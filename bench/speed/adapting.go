package main

import (
	"context"
	"time"

	"github.com/sluice/sluice/bench/internal/datasets"
	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/model"
)

// adapting measures the cost of the features that only some texts get.
func (b *bench) adapting(context.Context) error {
	parts := model.Defaults()
	parts.Hashing.FoldDisguises = false
	plain := parts
	plain.Hashing.TitleWeight, plain.Hashing.IdentifierWeight, plain.Hashing.InfixWeight = 0, 0, 0

	lab.Table("Scoring on one core, as a share of the rate without these features", "workload", "titles, identifiers and the insides of words", "those and disguises")
	for _, name := range workloads.Picked {
		w, err := b.Workload(name, scaled(rows[name]/20))
		if err != nil {
			return err
		}
		times, err := medianScoring(w, plain, parts, model.Defaults())
		if err != nil {
			return err
		}
		lab.Row(name, lab.Ratio(times[0].Seconds()/times[1].Seconds()), lab.Ratio(times[0].Seconds()/times[2].Seconds()))
	}
	return nil
}

// medianScoring times several models of each kind, since where one lies in memory moves its rate by as much as a tenth.
func medianScoring(w lab.Workload, kinds ...model.Settings) (medians []time.Duration, err error) {
	const models, turns = 5, 3
	docs, times := datasets.Documents(w.Examples()), make([][]time.Duration, len(kinds))
	for range models {
		var trials []func() (time.Duration, error)
		for _, settings := range kinds {
			m, err := model.New(settings)
			if err != nil {
				return nil, err
			}
			m.Learn(w.Train...)
			trials = append(trials, func() (time.Duration, error) { return scoreOn(1, m, docs), nil })
		}
		best, _ := lab.BestOfEach(turns, trials...)
		for kind, took := range best {
			times[kind] = append(times[kind], took)
		}
	}
	for _, own := range times {
		medians = append(medians, lab.Percentile(own, 0.5))
	}
	return medians, nil
}
