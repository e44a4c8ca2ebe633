// Command quickstart starts a Sluice server, teaches it to route support tickets
// over one gRPC stream, and scores new tickets over another.
package main

import (
	"context"
	_ "embed"
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
)

// The sample is synthetic: it was written for this example.
//
//go:embed tickets.csv
var sample string

var unseen = []string{
	"You charged my card two times, I want a refund",
	"The courier still has not delivered my package",
	"I can't sign in and the password reset does not work",
	"After today's update the app crashes with an error",
	"Could you resend the invoice?",
}

func main() {
	texts := unseen
	if len(os.Args) > 1 {
		texts = os.Args[1:]
	}
	if err := run(context.Background(), os.Stdout, texts); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, texts []string) error {
	address, stop, err := startServer(ctx)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(out, "A Sluice server is listening at %s.\n", address)

	c, err := client.New([]string{address})
	if err != nil {
		return err
	}
	defer c.Close()
	if err := learn(ctx, out, c); err != nil {
		return err
	}
	return score(ctx, out, c, texts)
}

func learn(ctx context.Context, out io.Writer, c *client.Client) error {
	rows, err := csv.NewReader(strings.NewReader(sample)).ReadAll()
	if err != nil {
		return err
	}
	var examples []document.Example
	for _, row := range rows[1:] {
		examples = append(examples, document.Labelled(row[1], row[0]))
	}

	learned := 0
	for receipt, err := range c.LearnStream(ctx, "tickets", slices.Chunk(examples, 16), client.LearnOptions{}) {
		if err != nil {
			return err
		}
		learned += receipt.Learned
	}
	fmt.Fprintf(out, "It learned %d synthetic support tickets from a stream, and has synced them to disk.\n\n", learned)
	return nil
}

func score(ctx context.Context, out io.Writer, c *client.Client, texts []string) error {
	var docs []document.Document
	for _, text := range texts {
		docs = append(docs, document.Document{Text: text})
	}

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NEW TICKET\tLABEL\tPROBABILITY\tBECAUSE OF")
	for scores, err := range c.ScoreStream(ctx, "tickets", slices.Chunk(docs, 16), client.ScoreOptions{Explain: true}) {
		if err != nil {
			return err
		}
		for _, p := range scores.Predictions {
			if p.Err != nil {
				return p.Err
			}
			label := p.Label
			if p.Unsure {
				label = "(unsure)"
			}
			fmt.Fprintf(table, "%s\t%s\t%.0f%%\t%s\n", texts[0], label, 100*p.Probability, strongestWords(p.Explanation))
			texts = texts[1:]
		}
	}
	return table.Flush()
}

func strongestWords(e *document.Explanation) string {
	var words []string
	for _, c := range e.Contributions {
		if c.Value > 0 && len(words) < 3 && !slices.Contains(words, c.Term) {
			words = append(words, c.Term)
		}
	}
	return strings.Join(words, ", ")
}
