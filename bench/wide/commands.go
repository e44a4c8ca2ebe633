package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/bench/internal/lab"
)

//go:embed neighbors.py
var nearestNeighbors string

func (b *bench) commandFeatures() []feature {
	rows := func(name string, size int, run trial) feature {
		return feature{name: name, size: size, unit: "rows", run: run}
	}
	const learn, score = "learn m FILE", "score m FILE --json"
	features := []feature{
		rows("sluice learn, JSON Lines", 50_000, b.command("sms", jsonLines, learn)),
		rows("sluice learn, gzip", 50_000, b.command("sms", gzipped, learn)),
		rows("sluice learn, zstd", 50_000, b.command("sms", zstandard, learn)),
		rows("sluice learn, Parquet", 50_000, b.command("sms", columnar, learn)),
		rows("sluice learn, .xlsx", 5000, b.command("sms", workbook, learn)),
		rows("sluice score, JSON Lines", 50_000, b.command("sms", jsonLines, learn, score)),
		rows("sluice score, gzip", 50_000, b.command("sms", gzipped, learn, score)),
		rows("sluice score, Parquet", 50_000, b.command("sms", columnar, learn, score)),
		rows("sluice score, .xlsx", 5000, b.command("sms", workbook, learn, score)),
		rows("sluice score, as a table", 50_000, b.command("sms", jsonLines, learn, "score m FILE")),
		rows("sluice score --explain", 5000, b.command("sms", jsonLines, learn, score+" --explain")),
		rows("sluice learn, agnews", 20_000, b.command("agnews", jsonLines, learn)),
		rows("sluice learn, agnews with stemming", 20_000, b.command("agnews", jsonLines, "create m --stem english", learn)),
		rows("sluice learn, agnews with character n-grams", 10_000, b.command("agnews", jsonLines, "create m --char-ngrams 3-5", learn)),
		rows("sluice eval, sms", 50_000, b.command("sms", jsonLines, learn, "eval m FILE")),
		rows("sluice eval, banking77", 10_000, b.command("banking77", jsonLines, learn, "eval m FILE")),
		rows("sluice stats, agnews", 20_000, b.command("agnews", jsonLines, "stats FILE")),
		// The budget is never reached, so this is the whole search.
		{name: "sluice tune, agnews", size: 1000, unit: "rows", run: b.command("agnews", jsonLines, "tune FILE --budget 1h")},
		// Every document meets every other, so ten times the rows is 100 times the pairs.
		rows("sluice neighbors, news20-clean, all pairs", 1131, b.command("news20-clean", jsonLines, "neighbors FILE --preset tfidf --json")),
	}
	const inbox, history = "update m --remember 1h", "create m --keep-history"
	const remember, table = score + " --remember", " --word-vectors table=TABLE"
	features = append(features,
		rows("sluice learn, CSV with ids", 50_000, b.command("sms", tickets, learn)),
		rows("sluice learn, into a history", 50_000, b.command("sms", tickets, history, learn)),
		rows("sluice score --remember", 20_000, b.command("sms", tickets, "learn m FEW", inbox, remember)),
		rows("sluice feedback", 20_000, b.command("sms", tickets, "learn m FEW", inbox, remember, "feedback m FILE")),
		rows("sluice review, 100 of the inbox", 20_000, b.command("sms", tickets, "learn m FEW", inbox, remember, "review m --next 100 --csv")),
		rows("sluice forget, the first example", 50_000, b.command("sms", tickets, history, learn, "forget m --id ticket-0 --yes")),
		rows("sluice rebuild", 50_000, b.command("sms", tickets, history, learn, "rebuild m --as new")),
		rows("sluice audit, a history", 10_000, b.command("sms", tickets, history, learn, "audit m")),
		rows("sluice audit, a file", 10_000, b.command("sms", tickets, "audit FILE")),
		rows("sluice backup", 50_000, b.command("sms", tickets, history, learn, "backup BACKUP")),
		rows("sluice restore", 50_000, b.command("sms", tickets, history, learn, "backup BACKUP", "restore BACKUP --data EMPTY")),
		rows("sluice learn, a token table, agnews", 4000, b.command("agnews", jsonLines, "create m --embedding table"+table, learn+table)),
		rows("sluice score, a token table, agnews", 4000, b.command("agnews", jsonLines, "create m --embedding table"+table, learn+table, score+table)),
		rows("sluice learn, times, URLs and IP addresses", 20_000, b.command("sms", visitLog, learn)),
		rows("sluice score, times, URLs and IP addresses", 20_000, b.command("sms", visitLog, learn, score)),
	)
	if *python != "" {
		features = append(features, rows("scikit-learn's neighbors, the same", 1131, b.peerNeighbors))
	}
	return features
}

// command runs each line on a fresh data folder, and times the last one's whole process.
// FILE stands for a file of n rows, and the other words in capitals for other paths.
func (b *bench) command(workload string, f format, lines ...string) trial {
	return func(ctx context.Context, n int) (time.Duration, error) {
		dir := b.Fresh("data")
		input, err := b.saved(workload, f, n)
		few, fewErr := b.saved(workload, jsonLines, 1000)
		if err := errors.Join(err, fewErr); err != nil {
			return 0, err
		}
		paths := strings.NewReplacer("FILE", input, "FEW", few, "TABLE", b.Path("table"), "BACKUP", b.Fresh("backup.tar"), "EMPTY", b.Fresh("empty"))
		var usage lab.Usage
		for _, line := range lines {
			args := strings.Fields(line)
			for i := range args {
				args[i] = paths.Replace(args[i])
			}
			if usage, err = b.Sluice(ctx, dir, args...); err != nil {
				break
			}
		}
		return usage.Wall, err
	}
}

// saved returns a file of n rows, which it writes only once.
func (b *bench) saved(workload string, f format, n int) (string, error) {
	path := b.Path(fmt.Sprint(workload, "-", n, "-", f.file))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, f.write(b.rows(workload, n), path)
}

func (b *bench) peerNeighbors(ctx context.Context, n int) (time.Duration, error) {
	input, err := b.saved("news20-clean", jsonLines, n)
	if err != nil {
		return 0, err
	}
	return lab.SelfTimed(ctx, *python, nearestNeighbors, input)
}
