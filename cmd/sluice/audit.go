package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/document/fill"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/judge"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/ingest"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/internal/wire/settings"
)

func init() { register(newAuditCommand) }

type auditCommand struct {
	*app
	input    inputFlags
	pipeline settingsFlags
	top      int
	review   bool
}

func newAuditCommand(a *app) *cobra.Command {
	c := &auditCommand{app: a, top: 20}
	cmd := &cobra.Command{
		Use:        "audit MODEL | FILE...",
		SuggestFor: []string{"mislabelled", "clean"},
		Short:      "List the examples that are likeliest to be mislabelled",
		Long: `List the examples of a model's history, or of files, whose labels are likeliest to be
wrong. Each is judged by a model that did not learn it. BELIEF is the probability
that this model gives to the example's label. Files take the pipeline flags of 'sluice create'.`,
		Example: `  sluice audit tickets
  sluice audit tickets --top 200 --review
  sluice audit tickets.csv --json`,
		GroupID:           groupClassify,
		Args:              arguments(1, -1),
		ValidArgsFunction: a.completeModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || args[0] == "-" || c.namesFile(cmd.Context(), args[0]) {
				return c.auditFiles(cmd, args)
			}
			return a.withModel(backend.Access(c.review), c.auditHistory)(cmd, args)
		},
	}
	cmd.Flags().Var(countFlag(&c.top, 1, 1<<20), "top", "list `N` examples")
	cmd.Flags().BoolVar(&c.review, "review", false, "also put them into the model's inbox, for 'sluice review'")
	c.input.register(cmd)
	c.pipeline.register(cmd)
	c.pipeline.registerLearner(cmd)
	c.pipeline.hide()
	return cmd
}

// namesFile prefers a model with a history, which is often called after the folder that it learned.
func (c *auditCommand) namesFile(ctx context.Context, name string) bool {
	if _, err := os.Stat(name); err != nil {
		return false
	} else if strings.ContainsAny(name, "./") {
		return true
	}
	b, err := c.openBackend(ctx, backend.Read)
	if err != nil {
		return true
	}
	defer b.Close()
	m, _ := b.Describe(ctx, name)
	return m.GetHistory() == nil
}

func (c *auditCommand) auditHistory(cmd *cobra.Command, b *backend.Backend, args []string) error {
	if flags := c.pipeline.changed(); len(flags) > 0 {
		return fmt.Errorf("a history is judged by its model's settings: leave out %s", flags[0])
	}
	found, err := b.History().Audit(cmd.Context(), &sluicev1.AuditRequest{Model: args[0], Top: uint32(c.top), Review: c.review})
	if err != nil {
		return err
	}
	return c.print(found)
}

func (c *auditCommand) auditFiles(cmd *cobra.Command, paths []string) (err error) {
	if c.review {
		return errors.New("--review is for a model's history: name the model, and no file")
	}
	ctx, l := cmd.Context(), newLearnReport(c.app, new(ingest.Run))
	chosen, err := c.pipeline.settings()
	if err != nil {
		return err
	}
	if l.Target, err = ingest.NewTarget(chosen, c.limits); err != nil {
		return err
	}
	if l.reader, err = c.input.open(cmd, paths, l.InputOptions()); err != nil {
		return err
	}
	defer l.reader.Close()
	if err := l.spool(ctx, ingest.Options{Shuffle: true}); err != nil {
		return err
	}
	defer l.rows.Close()
	defer noteSkipped(l.reader)
	chosen.MultiLabel = l.rows.MultiLabel
	resolved, _ := settings.FromProto(chosen) // NewTarget has checked them
	rows, err := l.rows.Peek(sampleBytes)
	if err != nil {
		return err
	}
	sources, err := c.embeddings()
	if err != nil {
		return err
	}
	if err := fill.Rows(ctx, rows, nil, fill.Vectors{Sources: sources, Source: chosen.Embedding}); err != nil {
		return err
	}
	suspects, err := judge.Audit(ctx, rows, resolved)
	if err != nil {
		return err
	}
	found := &sluicev1.AuditResponse{Judged: uint64(rows.Len()), Total: uint64(l.rows.Count), Disputed: uint64(len(suspects))}
	for _, suspect := range suspects[:min(len(suspects), c.top)] {
		if rows.ID(suspect.Row) == "" {
			rows.SetID(suspect.Row, l.rows.Place(suspect.Row).String())
		}
		found.Suspects = append(found.Suspects, wire.SuspectToProto(rows, suspect))
	}
	return c.print(found)
}

func (c *auditCommand) print(found *sluicev1.AuditResponse) error {
	if c.json {
		return render.WriteProto(os.Stdout, found)
	}
	table := render.NewTable("ID", "LABEL", ">BELIEF", "SUGGESTED", "TEXT")
	for _, s := range found.Suspects {
		e := wire.ExampleFromProto(s.Example)
		table.Row(e.ID, strings.Join(e.Labels, ", "), render.Percent(s.Belief), strings.Join(s.Suggested, ", "), render.Gist(&e.Document, 70))
	}
	var said phrases
	said.add(true, "Judged %s of %s, and disputed %s.", figure.Count(found.Judged), figure.Counted(found.Total, "example"), figure.Count(found.Disputed))
	said.add(c.review, "Put %s into the inbox.", figure.Count(found.Queued))
	if notef("%s", strings.Join(said, " ")); len(found.Suspects) == 0 {
		return nil
	}
	return table.Write(os.Stdout)
}
