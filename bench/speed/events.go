package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
)

// namespaces are the one-letter names that the peers give the columns.
const namespaces = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// peerEvents does for the peers, untimed, what Sluice does inside its timing: each column
// is a namespace, and each number a category of two digits.
var peerEvents = lab.Layout{
	Label: func(i int, _ string) string { return strconv.Itoa(2*i - 1) },
	Fields: func(fields []document.Field) string {
		var line strings.Builder
		for i, field := range fields {
			if field.Kind == document.KindNumber {
				field.Text = strconv.FormatFloat(field.Number, 'g', 2, 64)
			}
			fmt.Fprintf(&line, " |%c %s", namespaces[i], field.Text)
		}
		return line.String() + "\n"
	},
}

// events races on streams of events. Its ratios are to each peer, since each has its own target.
func (b *bench) events(ctx context.Context) error {
	names := slices.DeleteFunc([]string{"vw", "fwumious", "csv", "jsonl", "grpc", "server"}, func(name string) bool {
		return !tools.Has(name) || name == "fwumious" && *fwumious == ""
	})
	best, sizes := results{}, map[string]int{}
	for _, stream := range streams.Picked {
		w, err := b.EventWorkload(stream)
		if err != nil {
			return err
		}
		w = w.Sized(scaled(w.Rows))
		if err := b.race(ctx, w, names, b.eventTool, best); err != nil {
			return err
		}
		sizes[stream] = w.Rows
	}
	for _, step := range steps {
		lab.Table("Events a second, "+step+" (times Vowpal Wabbit, times Fwumious Wabbit)", headings([]string{"stream"}, names)...)
		for _, stream := range streams.Picked {
			cells := []string{stream}
			for _, name := range names {
				cells = append(cells, best.eventRate(trial{stream, name, step}, sizes[stream]))
			}
			lab.Row(cells...)
		}
	}
	return nil
}

func (r results) eventRate(t trial, events int) string {
	var ratios []string
	for _, peer := range []string{"vw", "fwumious"} {
		if usage, ran := r[trial{t.workload, peer, t.step}]; ran && slices.Contains(ours, t.tool) {
			ratios = append(ratios, lab.Ratio(usage.Wall.Seconds()/r[t].Wall.Seconds()))
		}
	}
	if len(ratios) == 0 {
		return lab.Rate(events, r[t].Wall)
	}
	return lab.Rate(events, r[t].Wall) + " (" + strings.Join(ratios, ", ") + ")"
}

func (b *bench) eventTool(name string, w lab.Workload) tool {
	// The kinds are named, since a CSV file cannot show that an id is no number.
	learnFlags, header := []string{"--in-order"}, "label"
	kinds := w.Kinds()
	for i, field := range w.Train[0].Fields {
		learnFlags, header = append(learnFlags, "--field", kinds[i]), header+","+field.Name
	}
	csv := lab.CSV
	csv.Header = header + "\n"
	switch name {
	case "vw":
		return b.runVowpalWabbit(w, peerEvents, "-b", "20")
	case "fwumious":
		return b.fwumiousWabbit(w)
	case "jsonl":
		return b.commandLine(w, "input.jsonl", lab.JSONLines, learnFlags...)
	case "csv":
		return b.commandLine(w, "input.csv", csv, learnFlags...)
	case "server":
		return b.commandLineToServer(w, "input.csv", csv, learnFlags...)
	}
	return b.overGRPC(w, "input.csv", csv, kinds...)
}

func (b *bench) fwumiousWabbit(w lab.Workload) tool {
	input, model := b.Path("input.vw"), b.Path("model.fw")
	args := strings.Fields("-l 0.1 -b 20 --adaptive --sgd --loss_function logistic --link logistic --power_t 0.5 --l2 0 --hash all --save_resume")
	var namespaceMap []byte
	for i, field := range w.Train[0].Fields {
		args = append(args, "--keep", namespaces[i:i+1])
		namespaceMap = fmt.Appendf(namespaceMap, "%c,%s\n", namespaces[i], field.Name)
	}
	return tool{
		input: input, layout: peerEvents,
		learn: func(ctx context.Context) (lab.Usage, error) {
			// It looks for this file beside its input.
			if err := os.WriteFile(b.Path("vw_namespace_map.csv"), namespaceMap, 0o600); err != nil {
				return lab.Usage{}, err
			}
			return lab.Run(ctx, *fwumious, append(args, "--data", input, "-f", model)...)
		},
		score: func(ctx context.Context) (lab.Usage, error) {
			return lab.Run(ctx, *fwumious, "--data", input, "-t", "-i", model)
		},
	}
}
