package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/internal/judge"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/wire"
)

func init() { register(newCompareCommand) }

type compareCommand struct {
	*app
	input inputFlags
}

func newCompareCommand(a *app) *cobra.Command {
	c := &compareCommand{app: a}
	cmd := &cobra.Command{
		Use:        "compare MODEL[@NAME] OTHER[@NAME] FILE...",
		SuggestFor: []string{"diff"},
		Short:      "Tell which of two models or versions is better on labelled files",
		Long: `Score labelled rows with two models, and test whether the difference is more than chance.
Rows that either has learned are left out. The files are read with the first one's columns.`,
		Example:           "  sluice compare tickets tickets2 held-out.csv\n  sluice compare tickets@reviewed tickets held-out.csv",
		GroupID:           groupClassify,
		Args:              arguments(2, -1),
		ValidArgsFunction: a.completeModel,
		RunE:              a.withModel(backend.Read, c.run),
	}
	c.input.register(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, b *backend.Backend, args []string) error {
	comparison, err := c.compare(cmd, b, args[0], args[1], args[2:])
	switch {
	case err != nil:
		return err
	case comparison.Examples == 0 && comparison.Learned > 0:
		return errors.New("one of the models has learned every row: compare them on rows that neither has")
	case comparison.Examples == 0:
		return errors.New("the input has no rows to compare on")
	}
	r := comparison.Once()
	if c.json {
		return render.WriteProto(os.Stdout, &sluicev1.CompareResponse{Comparison: wire.ComparisonToProto(r), Learned: comparison.Learned})
	}
	table := render.NewTable("MODEL", map[bool]string{false: ">ACCURACY", true: ">F1"}[comparison.MultiLabel])
	table.Row(args[0], fmt.Sprintf("%.2f%%", 100*r.First))
	table.Row(args[1], fmt.Sprintf("%.2f%%", 100*r.Second))
	if comparison.Learned > 0 {
		notef("Left out %s that one of them has learned.", figure.Counted(comparison.Learned, "row"))
	}
	_, err = fmt.Printf("%s\n%s is %s: %+.2f points on %s, where chance could give ±%.2f.\n",
		table, args[1], verdicts[r.Verdict()], 100*(r.Second-r.First), figure.Counted(r.Examples, "row"), 100*r.Noise)
	return err
}

func (c *compareCommand) compare(cmd *cobra.Command, b *backend.Backend, ref, other string, paths []string) (*judge.Comparison, error) {
	ctx := cmd.Context()
	first, err := b.Describe(ctx, ref)
	if err != nil {
		return nil, err
	}
	second, err := b.Describe(ctx, other)
	if err != nil {
		return nil, err
	}
	comparison, err := judge.NewComparison([2]judge.Side{sideOf(first), sideOf(second)})
	if err != nil {
		return nil, err
	}
	reader, err := c.input.open(cmd, paths, input.Options{Labelled: true, Settled: true, MultiLabel: comparison.MultiLabel, Remembered: wire.ColumnsFromProto(first.Columns)})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	defer noteSkipped(reader)
	defer showReading("Scoring", reader)()
	var rows document.Batch
	unusable := 0
	defer func() {
		if unusable > 0 {
			notef("Skipped %s that could not be scored.", figure.Counted(unusable, "row"))
		}
	}()
	return comparison, b.ScoreAll(ctx, ref, client.ScoreOptions{Recognize: true}, reader.Next, func(s *backend.Scored) (refused error) {
		rows.Reset()
		rows.AppendRange(s.Rows, 0, s.Rows.Len())
		for row := 0; first.Settings.Embedding != "" && row < rows.Len(); row++ {
			rows.SetVector(row, nil) // the first model's may have been filled in
		}
		err := b.ScoreBatch(ctx, other, &rows, client.ScoreOptions{Recognize: true}, func(theirs client.Scores) {
			for row := 0; row < rows.Len() && refused == nil; row++ {
				if err := comparison.Add(s.Rows, row, &s.Predictions[row], &theirs.Predictions[row]); err != nil && c.input.skipInvalid {
					unusable++
				} else if err != nil {
					refused = &input.RowError{Place: s.Place(row), Err: err}
				}
			}
		})
		return errors.Join(err, refused)
	})
}

func sideOf(m *sluicev1.Model) judge.Side {
	side := judge.Side{MultiLabel: m.Settings.MultiLabel, Aliases: map[string][]string{}}
	for _, label := range m.Labels {
		side.Aliases[label.Name] = label.Aliases
	}
	return side
}
