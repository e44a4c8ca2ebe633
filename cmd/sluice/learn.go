package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/ingest"
)

func init() { register(newLearnCommand) }

const shuffleUsage = "shuffle the rows even if their time only rises"

type learnCommand struct {
	*app
	input         inputFlags
	pipeline      settingsFlags
	rows          ingest.Options
	labels, texts []string
	quiet         bool
}

func newLearnCommand(a *app) *cobra.Command {
	c := &learnCommand{app: a}
	cmd := &cobra.Command{
		Use:        "learn MODEL [FILE...]",
		SuggestFor: []string{"train", "fit", "teach", "correct"},
		Short:      "Teach a model from labelled files, creating it if it is new",
		Long: `Teach a model from CSV, TSV, JSON, Parquet, Excel, fastText or Vowpal Wabbit lines, mail
or a folder per label.

Files are checked whole before any row is learned, and learned in a shuffled order, so
that a sorted file learns well. Events whose time only rises keep their order, and so
does standard input. Where no column holds text, all columns are fields.
Learning a file again is a second pass over it, unless --only-new is given. A new model
takes the pipeline flags of 'sluice create', and is multi-label if the rows have lists
of labels.`,
		Example: `  sluice learn tickets tickets.csv
  sluice learn tickets export.csv --label-column Team --text-column Subject --text-column Body
  sluice learn mail --label spam junk.mbox
  sluice learn tickets --correction --label billing --text "I was charged twice"
  sluice learn tickets huge.jsonl.gz --resume`,
		GroupID:           groupClassify,
		Args:              arguments(1, -1),
		ValidArgsFunction: a.completeModel,
		RunE:              a.withModel(backend.Write, c.run),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.labels, "label", nil, "give every row this `LABEL`; with --text, repeat it for several")
	flags.StringArrayVar(&c.texts, "text", nil, "learn this `TEXT` instead of a file; needs --label")
	flags.StringVar(&c.rows.User, "user", "", "learn the rows as the taste of this `USER`")
	flags.BoolVar(&c.rows.Correction, "correction", false, "overrule the model, so that these documents get their labels at once")
	flags.BoolVar(&c.rows.InOrder, "in-order", false, "keep the files' order, as for events in time")
	flags.BoolVar(&c.rows.Shuffle, "shuffle", false, shuffleUsage)
	cmd.MarkFlagsMutuallyExclusive("in-order", "shuffle")
	flags.BoolVar(&c.rows.Resume, "resume", false, "finish an interrupted run on the same files, learning no row twice")
	flags.BoolVar(&c.rows.OnlyNew, "only-new", false, "learn only the rows that the model has not learned, as in an export that has grown")
	cmd.MarkFlagsMutuallyExclusive("only-new", "resume")
	cmd.MarkFlagsMutuallyExclusive("only-new", "correction")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print only errors and skipped rows")
	c.input.register(cmd)
	c.pipeline.registerLearner(cmd)
	c.pipeline.register(cmd)
	c.pipeline.hide()
	return cmd
}

func (c *learnCommand) run(cmd *cobra.Command, b *backend.Backend, args []string) error {
	name, paths := args[0], args[1:]
	if err := c.checkArguments(name, paths); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	chosen, err := c.pipeline.settings()
	if err != nil {
		return err
	}
	target, err := ingest.FindTarget(ctx, b, name, chosen)
	if err != nil {
		return err
	}
	if c.rows.Correction && target.Existing == nil {
		// Under a mistyped name, the correction would be lost in a new model.
		return document.Errorf(document.NotFound, "there is no model named %q to correct", name)
	}
	if !target.Agrees() {
		return fmt.Errorf("%s exists with other settings, and those are fixed: leave out %s, or learn into a new model", name, strings.Join(c.pipeline.changed(), " and "))
	}
	l := newLearnReport(c.app, &ingest.Run{Backend: b, Model: name, Target: target, Resume: c.rows.Resume, SkipRejected: c.input.skipInvalid, OnlyNew: c.rows.OnlyNew})
	l.quiet, l.oneLine = c.quiet, terminalWidth(os.Stderr) == 0
	if len(c.texts) > 0 {
		l.rows, err = ingest.Given("--text", textExamples(c.texts, c.labels...), target, c.rows)
	} else {
		err = c.read(ctx, cmd, paths, l)
	}
	if err != nil {
		return fmt.Errorf("%w\nNothing was learned", err)
	}
	defer l.rows.Close()
	return l.learn(ctx)
}

func (c *learnCommand) checkArguments(name string, paths []string) error {
	switch {
	case strings.Contains(name, "@"):
		return errors.New("a version cannot learn: name the model alone, after 'sluice rollback' if need be")
	case len(paths) == 0 && looksLikeFile(name):
		return fmt.Errorf("%s is a file, but the model's name comes first: sluice learn MODEL %[1]s", name)
	case len(c.texts) > 0 && len(paths) > 0:
		return errors.New("give either --text or files, not both")
	case len(c.texts) > 0 && len(c.labels) == 0:
		return errors.New("--text needs the right answer: add --label")
	case len(c.texts) > 0 && c.rows.Resume:
		return errors.New("--resume is for files, not for --text")
	case len(c.texts) == 0 && len(c.labels) > 1:
		return errors.New("a file takes one --label; for a label per file, name each as LABEL=FILE")
	case len(c.labels) == 1 && strings.TrimSpace(c.labels[0]) == "":
		return errors.New("--label is blank")
	}
	return nil
}

func textExamples(texts []string, labels ...string) []document.Example {
	examples := make([]document.Example, len(texts))
	for i, text := range texts {
		examples[i] = document.Labelled(text, labels...)
	}
	return examples
}

// read gets the rows: all of them checked, unless they are a stream.
func (c *learnCommand) read(ctx context.Context, cmd *cobra.Command, paths []string, l *learnReport) (err error) {
	opts := l.InputOptions()
	if len(c.labels) > 0 {
		opts.Label = c.labels[0]
	}
	if l.reader, err = c.input.open(cmd, paths, opts); err != nil {
		return err
	}
	c.onClose(l.reader.Close)
	if !l.reader.Stdin() {
		return l.spool(ctx, c.rows)
	}
	if c.rows.Resume {
		return errors.New("--resume is for files: standard input cannot be read again")
	}
	if l.rows, err = ingest.Stream(ctx, l.reader, l.Target, c.rows); err == nil {
		l.announce("Reading")
	}
	return err
}
