// Accuracy prints how well the default learner does: in one pass through a
// running server, and on the awkward streams of real use.
package main

import (
	"context"
	"flag"

	"github.com/sluice/sluice/bench/internal/lab"
)

var (
	validate = flag.Bool("validate", false, "test on the last quarter of each train set; use this to choose settings")
	python   = flag.String("python", "python3", "a Python `program` that has scikit-learn for the imbalance section, and for -peers also vowpalwabbit and river")
	texts    = flag.String("texts", "dga,ohsumed,github-issues", "the `sets` of the kinds section, separated by commas")
	streams  = flag.String("streams", "elec2,occupancy,bank,nslkdd,amazon,urls", "the `streams` of the events section, separated by commas")
	peers    = flag.Bool("peers", false, "run Vowpal Wabbit and River on the streams too, and an SVM on the kinds of text, which takes some minutes")
)

var sections = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"one-pass", (*bench).onePass},
	{"kinds", (*bench).kindsOfText},
	{"disguises", (*bench).disguised},
	{"order", (*bench).order},
	{"small", (*bench).small},
	{"feedback", (*bench).feedback},
	{"wrong-labels", (*bench).wrongLabels},
	{"drift", (*bench).drift},
	{"base-rates", (*bench).baseRates},
	{"age", (*bench).age},
	{"corrections", (*bench).corrections},
	{"multi-label", (*bench).multiLabel},
	{"users", (*bench).users},
	{"imbalance", (*bench).imbalance},
	{"off-topic", (*bench).offTopic},
	{"figures", (*bench).figures},
	{"small-calibration", (*bench).smallCalibration},
	{"targets", (*bench).targets},
	{"merges", (*bench).merges},
	{"review", (*bench).review},
	{"undo", (*bench).undo},
	{"events", (*bench).events},
}

func main() {
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	picked := lab.Choose("sections", "sections", names...)
	lab.Main(func(ctx context.Context, l *lab.Lab) error {
		// Most sections compute for minutes without a look at ctx, so an interrupt does not wait for them.
		done := make(chan error, 1)
		go func() { done <- (&bench{Lab: l, sets: map[string]set{}}).run(ctx, picked) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// run returns what must has thrown as an error, so that the lab still stops its server and removes its files.
func (b *bench) run(ctx context.Context, picked *lab.Choice) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case failure:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	for _, section := range sections {
		if picked.Has(section.name) {
			if err := section.run(b, ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
