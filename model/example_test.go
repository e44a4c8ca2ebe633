package model_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

func Example() {
	m, err := model.New(model.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	m.Learn(
		document.Labelled("I was charged twice, please refund me", "billing"),
		document.Labelled("My parcel has not arrived", "shipping"),
		document.Labelled("The invoice shows the wrong amount", "billing"),
		document.Labelled("Where is the parcel? Tracking says nothing", "shipping"),
	)
	p := m.Score(document.Document{Text: "Still no parcel"}, document.ScoreOptions{Explain: true})
	fmt.Println(p.Label, "because of", p.Explanation.Contributions[0].Term)
	// Output: shipping because of parcel
}
