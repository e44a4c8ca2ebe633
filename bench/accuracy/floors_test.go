package main

import (
	"os"
	"testing"

	"github.com/sluice/sluice/bench/internal/datasets"
	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/model"
)

func dataOrSkip(t *testing.T) string {
	data := os.Getenv("SLUICE_DATASETS")
	if data == "" {
		t.Skip("SLUICE_DATASETS is not set")
	}
	return data
}

// The floors are at most 0.3 below the figures of docs/learning.md and docs/pipeline.md, and 0.05 below for a mean.
func TestAccuracyFloors(t *testing.T) {
	b := &bench{Lab: &lab.Lab{Data: dataOrSkip(t)}, sets: map[string]set{}}
	atLeast := func(what string, got, floor float64) {
		if t.Logf("%s: %.2f", what, got); !(got >= floor) {
			t.Errorf("%s: %.2f, below the floor of %.2f", what, got, floor)
		}
	}
	var onePass, byLabel []float64
	for _, p := range published {
		s := b.set(p.name)
		got := accuracy(trained(s.train), s.test)
		atLeast(p.name, got, p.floor)
		onePass, byLabel = append(onePass, got), append(byLabel, accuracy(trained(sorted(s.train)), s.test))
	}
	atLeast("the mean", mean(onePass), 91.56)
	atLeast("the mean on sorted streams", mean(byLabel), 90.89)
	for _, kind := range otherKinds {
		s := b.set(kind.name)
		atLeast(kind.name, accuracy(trained(s.train), s.test), kind.floor)
	}
	recalls := b.disguisedRecalls()
	for i, d := range disguises {
		if d.undone {
			atLeast("spam with "+d.name, recalls[i], recalls[0]-5)
		}
	}
	atLeast("goemotions, micro-F1", 100*b.multiLabelReport().MicroF1, 56.64)
}

// Offsets that follow each label at once can hide bad weights, which only late labels show.
func TestLateLabelsKeepTheirFloors(t *testing.T) {
	checkLosses(t, 1440, map[string]float64{"elec2": 0.63, "occupancy": 0.16, "bank": 0.44, "nslkdd": 0.12, "amazon": 0.21, "urls": 0.23})
}

func TestEventsKeepTheirFloors(t *testing.T) {
	checkLosses(t, 1, map[string]float64{"elec2": 0.27, "occupancy": 0.0281, "amazon": 0.178})
}

func checkLosses(t *testing.T, every int, limits map[string]float64) {
	data := dataOrSkip(t)
	for name, most := range limits {
		if loss := streamLoss(model.Defaults(), must(readEvents(datasets.StreamPath(data, name))), every); !(loss <= most) {
			t.Errorf("%s, learned %d at a time: the log loss is %.4f, want at most %v", name, every, loss, most)
		}
	}
}
