package ingest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

func TestCrossesAreAdvisedOnlyWhereFieldsInteract(t *testing.T) {
	for name, c := range map[string]struct {
		logit func(a, b int) int
		want  bool
	}{
		"interaction": {func(a, b int) int { return 4*((a+b)%2) - 2 }, true},
		"sum":         {func(a, b int) int { return a + b - 5 }, false},
		"one field":   {func(a, _ int) int { return 2*a - 5 }, false},
		"noise":       {func(_, _ int) int { return 1 }, false},
	} {
		for seed := range uint64(3) {
			random, trial := rand.New(rand.NewPCG(seed, 0)), trial{settings: model.Defaults()}
			var rows document.Batch
			for range 5000 {
				a, b := random.IntN(6), random.IntN(6)
				e := document.Example{Labels: []string{fmt.Sprint(random.Float64() < 1/(1+math.Exp(float64(c.logit(a, b)))))}}
				for i, value := range []int{a, b, random.IntN(6)} {
					e.Fields = append(e.Fields, document.Category(fmt.Sprint(i), fmt.Sprint(value)))
				}
				rows.AddExample(&e)
			}
			trial.offer(&rows)
			if gain := trial.result().Gain; (gain > 0) != c.want {
				t.Errorf("%s, seed %d: the gain is %v", name, seed, gain)
			}
		}
	}
}

func TestCharactersAreAdvisedOnlyWhereTheLabelIsInsideWords(t *testing.T) {
	for format, want := range map[string]bool{"see %d%s%d": true, "see %d %s %d": false} {
		random, trial := rand.New(rand.NewPCG(1, 0)), trial{settings: model.Defaults()}
		var rows document.Batch
		for range 1000 {
			label := []string{"north", "south"}[random.IntN(2)]
			rows.AddExample(new(document.Labelled(fmt.Sprintf(format, 2e7+random.IntN(1e7), label, 2e7+random.IntN(1e7)), label)))
		}
		trial.offer(&rows)
		if advice := trial.result(); (advice.Gain > 0) != want {
			t.Errorf("%q: %+v", format, advice)
		}
	}
}

func TestCharactersAreNotTriedWhereTheDefaultsReadInsideWords(t *testing.T) {
	for text, want := range map[string]bool{"My card has not come yet": true, "Korttini ei ole vieläkään saapunut": false, "我的卡还没有到": false, "x7kq2.example": false} {
		trial := trial{settings: model.Defaults()}
		for i := range leastTrialRows {
			trial.offer(document.BatchOf(document.Labelled(text, fmt.Sprint(i%2))))
		}
		if advice := trial.result(); (advice.Flag != "") != want {
			t.Errorf("%q: %+v", text, advice)
		}
	}
}

func TestATrialIsBounded(t *testing.T) {
	wide := document.Example{Labels: []string{"a"}}
	for i := range 100 {
		wide.Fields = append(wide.Fields, document.Number(fmt.Sprint(i), 1))
	}
	trial, rows := trial{settings: model.Defaults()}, document.BatchOf(wide)
	for range 10_000 {
		trial.offer(rows)
	}
	if taken := trial.result().Rows; taken > trialWork/2000 {
		t.Errorf("it took %d rows of 2,016 pairs", taken)
	}
}
