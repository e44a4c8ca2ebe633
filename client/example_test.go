package client_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

func Example() {
	ctx := context.Background()
	c, err := client.New([]string{address}) // such as "127.0.0.1:7420"
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	receipt, err := c.Learn(ctx, "tickets",
		document.Labelled("I was charged twice for my order", "billing"),
		document.Labelled("My parcel has not arrived", "shipping"),
		document.Labelled("This one has no label"),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("learned", receipt.Learned, "and rejected number", receipt.Rejected[0].Index)

	prediction, err := c.Score(ctx, "tickets", document.Document{Text: "Where is my parcel?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prediction.Label)
	// Output:
	// learned 2 and rejected number 2
	// shipping
}

func ExampleClient_LearnStream() {
	ctx := context.Background()
	c, err := client.New([]string{address})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	examples := tickets(5000)

	// The second run has the same producer, so it learns only what the first did not.
	for _, run := range [][]document.Example{examples[:2000], examples} {
		learned, duplicates := 0, 0
		for receipt, err := range c.LearnStream(ctx, "backlog", slices.Chunk(run, 512), client.LearnOptions{Producer: "import-1"}) {
			if err != nil {
				log.Fatal(err)
			}
			learned, duplicates = learned+receipt.Learned, duplicates+receipt.Duplicates
		}
		fmt.Println(learned, "learned,", duplicates, "duplicates")
	}
	// Output:
	// 2000 learned, 0 duplicates
	// 3000 learned, 2000 duplicates
}

func ExampleClient_ScoreStream() {
	ctx := context.Background()
	c, err := client.New([]string{address})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	receipt, err := c.Learn(ctx, "router", tickets(100)...)
	if err != nil {
		log.Fatal(err)
	}

	inbox := []document.Document{{ID: "a", Text: "please refund this"}, {ID: "b", Text: "my parcel is lost"}}
	options := client.ScoreOptions{Top: 2, MinRevision: receipt.Revision}
	for scores, err := range c.ScoreStream(ctx, "router", slices.Chunk(inbox, 512), options) {
		if err != nil {
			log.Fatal(err)
		}
		for _, p := range scores.Predictions {
			fmt.Println(p.ID, p.Label, "rather than", p.Scores[1].Label)
		}
	}
	// Output:
	// a billing rather than shipping
	// b shipping rather than billing
}

func ExampleClient_Models() {
	c, err := client.New([]string{address})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	request := &sluicev1.CreateModelRequest{Model: "topics", Settings: &sluicev1.Settings{MultiLabel: true, Stem: "english"}}
	for range 2 {
		_, err := c.Models().CreateModel(context.Background(), request)
		fmt.Println("name taken:", document.CodeOf(err) == document.Exists)
	}
	// Output:
	// name taken: false
	// name taken: true
}
