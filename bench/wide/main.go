// Command wide times each feature at one size and at ten times that size, to
// find what is slow and what grows faster than its work. See bench/README.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/internal/base/figure"
)

var (
	only   = flag.String("run", "", "measure only the cases that match this `regexp`")
	rounds = flag.Int("rounds", 2, "how many runs to take the best of, while a case has had less than its -time")
	budget = flag.Duration("time", time.Second, "the `time` after which a case starts no more runs")
	scale  = flag.Float64("scale", 1, "the `factor` on every size")
	python = flag.String("python", "python3", "the Python `program` that has scikit-learn; empty to leave it out")
)

// A trial does its work at size n, and returns the time of the part that counts.
type trial func(ctx context.Context, n int) (time.Duration, error)

// A feature is one row of the table.
type feature struct {
	name string
	// size is the smaller of the two, in units.
	size int
	unit string
	run  trial
	// documents says how many the trial handles at size n. The default is n.
	documents func(n int) int
	// floor, if set, is the same work against a server that does nothing. It gets a row of its own.
	floor trial
}

type bench struct {
	*lab.Lab
	workloads map[string]lab.Workload
	// server has the model "sms", trained.
	server *lab.Server
	names  int
	// empty is a Go HTTP server that does nothing.
	empty *lab.Server
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == asEmptyHandler {
		lab.Exit(serveEmpty())
	}
	lab.Main(func(ctx context.Context, l *lab.Lab) error {
		wanted, err := regexp.Compile(*only)
		if err != nil {
			return err
		}
		b, err := newBench(ctx, l)
		if err != nil {
			return err
		}
		lab.Table("Each feature at two sizes. A cost of 10x is in step with the size",
			"case", "size", "time", "documents a second", "time at 10x", "documents a second", "cost")
		for _, f := range slices.Concat(b.serviceFeatures(), b.historyFeatures(), b.loopFeatures(), b.commandFeatures()) {
			if !wanted.MatchString(f.name) {
				continue
			}
			if err := f.measure(ctx); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
		return nil
	})
}

func newBench(ctx context.Context, l *lab.Lab) (b *bench, err error) {
	b = &bench{Lab: l, workloads: map[string]lab.Workload{}}
	for _, name := range []string{"sms", "agnews", "banking77", "news20-clean", "spamassassin"} {
		if b.workloads[name], err = l.Workload(name, 1); err != nil {
			return nil, err
		}
	}
	if err := b.writeTokenTable(l.Path("table")); err != nil {
		return nil, err
	}
	if b.server, err = l.Serve(ctx, l.Path("served"), "--word-vectors", "table="+l.Path("table")); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if b.empty, err = l.Listen(ctx, self, asEmptyHandler); err != nil {
		return nil, err
	}
	_, err = b.server.Client.Learn(ctx, "sms", b.workloads["sms"].Train...)
	return b, err
}

func (b *bench) rows(workload string, n int) lab.Workload { return b.workloads[workload].Sized(n) }

// newName returns a model's name that has not been used.
func (b *bench) newName() string {
	b.names++
	return "m" + strconv.Itoa(b.names)
}

func (f feature) measure(ctx context.Context) error {
	n := max(int(float64(f.size)**scale), 1)
	if f.documents == nil {
		f.documents = func(n int) int { return n }
	}
	var runs []func() (time.Duration, error)
	for _, run := range []trial{f.run, f.floor} {
		if run != nil {
			runs = append(runs, func() (time.Duration, error) { return run(ctx, n) }, func() (time.Duration, error) { return run(ctx, 10*n) })
		}
	}
	best, err := bestOf(runs)
	if err != nil {
		return err
	}
	row := func(name string, small, large time.Duration) {
		lab.Row(name, figure.Count(n)+" "+f.unit, lab.Span(small), lab.Rate(f.documents(n), small),
			lab.Span(large), lab.Rate(f.documents(10*n), large), lab.Ratio(large.Seconds()/small.Seconds()))
	}
	if row(f.name, best[0], best[1]); f.floor != nil {
		row(fmt.Sprintf("the same to an empty Go handler (Sluice has %.2f of its rate)", best[3].Seconds()/best[1].Seconds()), best[2], best[3])
	}
	return nil
}

// bestOf has the runs take turns, and returns the shortest time that each reports.
func bestOf(runs []func() (time.Duration, error)) ([]time.Duration, error) {
	var best []time.Duration
	for round, started := 0, time.Now(); round == 0 || round < *rounds && time.Since(started) < *budget; round++ {
		times, err := lab.BestOfEach(1, runs...)
		if err != nil {
			return nil, err
		}
		if best == nil {
			best = times
		}
		for i := range best {
			best[i] = min(best[i], times[i])
		}
	}
	return best, nil
}
