package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/wire"
)

func init() { register(newSimilarityCommand) }

type similarityCommand struct {
	textTool
	vectors []string
}

func newSimilarityCommand(a *app) *cobra.Command {
	c := &similarityCommand{textTool: textTool{app: a}}
	cmd := &cobra.Command{
		Use:        "similarity TEXT TEXT",
		SuggestFor: []string{"cosine"},
		Short:      "Print the cosine of two texts",
		Long: `Print the cosine of two texts' vectors. IDF counts just these two documents or, with
--model, all that the model has learned. Sparse and dense features count equally.`,
		Example: `  sluice similarity "the cat sat" "the cat ran" --preset counts
  sluice similarity gato gatos --preset counts --ngrams 0 --char-ngrams 3
  sluice similarity "card declined" "payment refused" --model tickets`,
		Args:              arguments(2, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.Flags().StringArrayVar(&c.vectors, "vector", nil, "a text's dense features, as `X,Y,...`; give it once for each text")
	c.register(cmd)
	return cmd
}

func (c *similarityCommand) run(cmd *cobra.Command, texts []string) error {
	pair, err := textsWithVectors(texts, c.vectors)
	if err != nil {
		return err
	}
	compare := c.compareHere
	if c.model != "" || c.server != "" {
		compare = c.compareByService // which needs no copy of the model
	}
	cosine, err := compare(cmd.Context(), pair)
	if err != nil {
		return err
	}
	if c.json {
		return render.WriteJSON(os.Stdout, map[string]float64{"cosine": cosine})
	}
	_, err = fmt.Printf("%.4f\n", cosine)
	return err
}

func (c *similarityCommand) compareHere(ctx context.Context, pair *document.Batch) (float64, error) {
	if err := c.openPipeline(ctx); err != nil {
		return 0, err
	}
	embed, err := c.embedder()
	if err == nil {
		err = embed.Fill(ctx, pair)
	}
	if err != nil {
		return 0, err
	}
	return c.pipeline.Similarity(pair)
}

func (c *similarityCommand) compareByService(ctx context.Context, pair *document.Batch) (float64, error) {
	given, err := c.given()
	if err != nil {
		return 0, err
	}
	b, err := c.service()
	if err != nil {
		return 0, err
	}
	response, err := b.Text().Similarity(ctx, &sluicev1.SimilarityRequest{
		Model: c.model, Settings: given,
		First: wire.DocumentToProto(new(pair.Document(0))), Second: wire.DocumentToProto(new(pair.Document(1))),
	})
	return response.GetCosine(), err
}
