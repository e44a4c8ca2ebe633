package main

import (
	"context"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
)

func (b *bench) startup(ctx context.Context) error {
	w, err := b.Workload("sms", 0)
	if err != nil {
		return err
	}
	input, dir := b.Path("input.jsonl"), b.Fresh("data")
	if err := w.Sized(len(w.Train)).Write(input, lab.JSONLines); err != nil {
		return err
	}
	if _, err := b.Sluice(ctx, dir, "learn", "m", input); err != nil {
		return err
	}
	var samples []time.Duration
	for range 10 * *rounds {
		usage, err := b.Sluice(ctx, dir, "score", "m", "--text", "Call now to claim your free prize")
		if err != nil {
			return err
		}
		samples = append(samples, usage.Wall)
	}
	lab.Table("A one-off command, whole process", "command", "fastest", "median", "slowest")
	lab.Row("sluice score --text, on a saved sms model",
		lab.Span(lab.Percentile(samples, 0)), lab.Span(lab.Percentile(samples, 0.5)), lab.Span(lab.Percentile(samples, 1)))
	return nil
}
