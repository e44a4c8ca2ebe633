package main

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/bench/internal/datasets"
	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

func (b *bench) scaling(context.Context) error {
	lab.Table("Documents scored a second in-process", "workload", "one core", "two cores", "ratio")
	for _, name := range workloads.Picked {
		w, err := b.Workload(name, scaled(rows[name]/3))
		if err != nil {
			return err
		}
		m, err := model.New(model.Defaults())
		if err != nil {
			return err
		}
		m.Learn(w.Train[:min(len(w.Train), w.Rows)]...)
		docs := datasets.Documents(w.Examples())
		best, _ := lab.BestOfEach(*rounds,
			func() (time.Duration, error) { return scoreOn(1, m, docs), nil },
			func() (time.Duration, error) { return scoreOn(2, m, docs), nil })
		lab.Row(name, lab.Rate(w.Rows, best[0]), lab.Rate(w.Rows, best[1]), lab.Ratio(best[0].Seconds()/best[1].Seconds()))
	}
	return nil
}

func scoreOn(cores int, m *model.Model, docs []document.Document) time.Duration {
	const batch = 256
	runtime.GC()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var taken atomic.Int64
	var scorers sync.WaitGroup
	started := time.Now()
	for range cores {
		scorers.Go(func() {
			var predictions []document.Prediction
			for {
				start := int(taken.Add(batch)) - batch
				if start >= len(docs) {
					return
				}
				predictions = m.ScoreBatch(predictions[:0], docs[start:min(start+batch, len(docs))], document.ScoreOptions{})
			}
		})
	}
	scorers.Wait()
	return time.Since(started)
}
