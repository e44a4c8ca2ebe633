// Command clients times the Go client for bench/clients/run, from a slice of raw texts to a slice of labels.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("use bench/clients/run, which starts this program")
	}
	workload, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var examples []document.Example
	var documents []document.Document
	for line := range strings.Lines(string(workload)) {
		label, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		examples = append(examples, document.Labelled(text, label))
		documents = append(documents, document.Document{Text: text})
	}
	c, err := client.New([]string{os.Getenv("SLUICE_SERVER")})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	learn := median(len(examples), func(model string) (int, error) {
		receipt, err := c.Learn(context.Background(), model, examples...)
		return receipt.Learned, err
	})
	score := median(len(documents), func(model string) (int, error) {
		scores, err := c.ScoreBatch(context.Background(), model, documents, client.ScoreOptions{})
		return len(scores.Predictions), err
	})
	fmt.Printf("%-20s %12.0f %12.0f\n", "go", learn, score)
}

func median(documents int, run func(model string) (int, error)) float64 {
	rates := make([]float64, 5)
	for pass := range rates {
		start := time.Now()
		if n, err := run(fmt.Sprint("go-", pass)); err != nil || n != documents {
			log.Fatalf("%d of %d documents were answered: %v", n, documents, err)
		}
		rates[pass] = float64(documents) / time.Since(start).Seconds()
	}
	slices.Sort(rates)
	return rates[len(rates)/2]
}
