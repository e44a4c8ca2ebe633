package learner

import "github.com/sluice/sluice/internal/portable"

// drift watches the error rate with a CUSUM test: it sums the evidence that
// errors now come at a raised rate rather than the usual one. On a steady
// stream the sum reaches h about once in e^h examples.
type drift struct {
	seen uint64
	// usual is the long-run error rate.
	usual    float64
	evidence float64

	drifting            bool
	events, lastExample uint64
}

const (
	driftWarmUp = 200
	driftMemory = 4000
	driftFlag   = 24
	// driftCeiling lets the flag drop soon after errors do.
	driftCeiling = 2 * driftFlag
)

// raise flags drift, on its own evidence or that of a doubted label.
func (d *drift) raise(example uint64) {
	if !d.drifting {
		d.events++
		d.lastExample = example
	}
	d.drifting, d.evidence = true, max(d.evidence, driftFlag)
}

func (d *drift) observe(wrong bool, example uint64) {
	d.seen++
	if d.seen > driftWarmUp && (wrong || d.evidence > 0) {
		usual := clamp(d.usual, 0.01, 0.99)
		raised := usual + float64((1-usual)*0.15)
		if wrong {
			d.evidence = min(d.evidence+portable.Log(raised/usual), driftCeiling)
		} else {
			d.evidence = max(d.evidence-0.16251892949777494, 0) // ln(1/0.85)
		}
		d.drifting = d.drifting && d.evidence > 0
		if d.evidence > driftFlag {
			d.raise(example)
		}
	}
	var errors float64
	if wrong {
		errors = 1
	}
	d.usual += (errors - d.usual) / float64(min(d.seen, driftMemory))
}
