package client_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// tickets returns synthetic examples, each with its index as its id.
func tickets(n int) []document.Example {
	examples := make([]document.Example, n)
	for i := range examples {
		examples[i] = document.Labelled(fmt.Sprint("refund my invoice ", i%997), "billing")
		if i%2 == 1 {
			examples[i] = document.Labelled(fmt.Sprint("the parcel is late ", i%997), "shipping")
		}
		examples[i].ID = fmt.Sprint(i)
	}
	return examples
}

func describe(t *testing.T, c *client.Client, name string) *sluicev1.Model {
	t.Helper()
	response, err := c.Models().GetModel(t.Context(), &sluicev1.GetModelRequest{Model: name, WithDigest: true})
	check(t, err)
	return response.Model
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
