// Command speed measures Sluice beside Vowpal Wabbit, Fwumious Wabbit, fastText and scikit-learn,
// and prints Markdown tables. See bench/README.md.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/sluice/sluice/bench/internal/lab"
)

var (
	sections  = lab.Choose("sections", "sections", "throughput", "events", "mail", "vectorize", "latency", "scaling", "adapting", "memory", "startup")
	workloads = lab.Choose("workloads", "workloads", "sms", "imdb", "agnews", "news20", "banking77", "zh", "langid")
	streams   = lab.Choose("streams", "streams of events", "amazon", "bank", "nslkdd")
	tools     = lab.Choose("tools", "tools", "vw", "fasttext", "fwumious", "sklearn", "jsonl", "csv", "grpc", "server")
	rounds    = flag.Int("rounds", 3, "how many runs to take the best of")
	scale     = flag.Float64("scale", 1, "the `factor` on every size and duration")
	distinct  = flag.Bool("distinct", false, "add a word to each copy of a text in the throughput section, so that no row repeats")
	python    = flag.String("python", "python3", "the Python `program` that has vowpalwabbit and scikit-learn")
	fasttext  = flag.String("fasttext", "fasttext", "the fastText `program`")
	fwumious  = flag.String("fwumious", "", "Fwumious Wabbit's `program`; without it, that peer is left out")
)

// A bench holds what one section leaves for a later one.
type bench struct {
	*lab.Lab
	// self is this program, which also plays the client and the echo server.
	self string
	// vwPeaks holds Vowpal Wabbit's peak memory while learning each workload.
	vwPeaks map[string]uint64
}

func main() {
	if len(os.Args) > 1 {
		if role, ok := roles[os.Args[1]]; ok {
			lab.Exit(role(context.Background(), os.Args[2:]))
		}
	}
	lab.Main(func(ctx context.Context, l *lab.Lab) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		*rounds = max(*rounds, 1)
		b := &bench{Lab: l, self: self, vwPeaks: map[string]uint64{}}
		measure := map[string]func(context.Context) error{
			"throughput": b.throughput, "events": b.events, "mail": b.mail, "vectorize": b.vectorize, "latency": b.latency,
			"scaling": b.scaling, "adapting": b.adapting, "memory": b.memory, "startup": b.startup,
		}
		for _, section := range sections.Picked {
			if err := measure[section](ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }
