package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/wire"
)

func init() { register(newFeedbackCommand) }

type feedbackCommand struct {
	*app
	input       inputFlags
	ids, labels []string
	retract     bool

	total sluicev1.FeedbackResponse
	// blank counts the rows that had no label, and failed those that were refused. The first of these are in failures.
	blank, failed int
	failures      []string
}

func newFeedbackCommand(a *app) *cobra.Command {
	c := &feedbackCommand{app: a}
	cmd := &cobra.Command{
		Use:   "feedback MODEL [FILE...]",
		Short: "Give remembered documents their labels, by id",
		Long: `Give their labels to documents that were scored with --remember. The model learns them,
and 'sluice info' grades the answers that they got. A row needs only an id and a label,
and one whose label is blank is passed over. An id that is not in the inbox is looked
for in the history, if the model keeps one.

It is safe to repeat. A label that has changed is learned as a correction. A row whose id
is unknown or has expired is reported, and the command then fails once it has done the rest.`,
		Example: `  sluice feedback tickets closed.csv
  sluice feedback tickets --id T-1042 --label billing
  sluice feedback tickets --id T-1042 --retract         take the label back`,
		GroupID:           groupClassify,
		Args:              arguments(1, -1),
		ValidArgsFunction: a.completeModel,
		RunE:              a.withModel(backend.Write, c.run),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.ids, "id", nil, "label the document with this `ID`, instead of a file's; repeatable")
	flags.StringArrayVar(&c.labels, "label", nil, "the `LABEL` for --id; repeat it for a multi-label model")
	flags.BoolVar(&c.retract, "retract", false, "take the documents' labels back, so that they await one again")
	c.input.register(cmd)
	hideContentFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("label", "retract")
	return cmd
}

// hideContentFlags is for a command that reads only ids and labels.
func hideContentFlags(cmd *cobra.Command) {
	for _, name := range []string{"text-column", "field", "all-fields", "skip-column", "user-column", "weight-column", "vector-column"} {
		_ = cmd.Flags().MarkHidden(name)
	}
	cmd.Flags().Lookup("id-column").Usage = "the `COLUMN` that holds the id"
}

func (c *feedbackCommand) run(cmd *cobra.Command, b *backend.Backend, args []string) error {
	switch {
	case len(c.ids) > 0 && len(args) > 1:
		return errors.New("give either --id or files, not both")
	case !c.retract && len(c.ids) > 0 != (len(c.labels) > 0):
		return errors.New("give --id and --label together")
	}
	m, err := describeRemembering(cmd.Context(), b, args[0])
	if err != nil {
		return err
	}
	var examples []document.Example
	for _, id := range c.ids {
		examples = append(examples, document.Example{Document: document.Document{ID: id}, Labels: slices.DeleteFunc(slices.Clone(c.labels), func(l string) bool { return l == "" })})
	}
	source := backend.Only(input.BatchOf("--id", examples))
	if len(c.ids) == 0 {
		reader, err := c.input.open(cmd, args[1:], feedbackOptions(m, c.retract))
		if err != nil {
			return err
		}
		defer reader.Close()
		defer noteSkipped(reader)
		source = reader.Next
	}
	for {
		batch, err := source()
		if err == nil {
			err = c.send(cmd.Context(), b, args[0], batch)
		}
		if errors.Is(err, io.EOF) {
			return c.report()
		} else if err != nil && c.total.Revision > 0 {
			return errors.Join(c.report(), err)
		} else if err != nil {
			return err
		}
	}
}

// feedbackOptions reads rows of ids and labels. A model's columns apply by name, and never by position.
func feedbackOptions(m *sluicev1.Model, retract bool) input.Options {
	named := func(column string) string {
		if strings.Trim(column, "0123456789") == "" {
			return ""
		}
		return column
	}
	o := input.Options{ByID: input.IDsAndLabels, LabelOptional: true, MultiLabel: m.Settings.GetMultiLabel()}
	if o.Remembered.ID, o.Remembered.Label = named(m.Columns.GetId()), named(m.Columns.GetLabel()); retract {
		o.ByID = input.IDsAlone
	}
	return o
}

func (c *feedbackCommand) send(ctx context.Context, b *backend.Backend, name string, batch *input.Batch) error {
	defer batch.Release()
	request, unread := &sluicev1.FeedbackRequest{Model: name, Retract: c.retract}, batch.Errors
	var rows []int
	for row := range batch.Len() {
		switch item := wire.FeedbackItemOf(&batch.Batch, row); {
		case len(unread) > 0 && unread[0].Index == row:
			c.fail(batch, row, unread[0].Err.Reason)
			unread = unread[1:]
		case len(item.Labels) == 0 && !c.retract && len(c.ids) == 0:
			c.blank++
		default:
			if len(c.ids) == 0 {
				item.Id = render.Unguarded(item.Id)
			}
			request.Items, rows = append(request.Items, item), append(rows, row)
		}
	}
	response, err := b.Feedback(ctx, request)
	for _, rejection := range response.Rejected {
		c.fail(batch, rows[rejection.Index], rejection.Reason)
	}
	response.Rejected = nil
	wire.AddFeedback(&c.total, response, 0)
	return err
}

func (c *feedbackCommand) fail(batch *input.Batch, row int, reason string) {
	if c.failed++; len(c.failures) < 10 {
		c.failures = append(c.failures, fmt.Sprintf("%v: id %.80q: %s", batch.Place(row), batch.ID(row), reason))
	}
}

func (c *feedbackCommand) report() (err error) {
	t := &c.total
	if c.json {
		counts := render.Plain(t).(map[string]any)
		counts["rejected"], counts["blank"] = c.failed, c.blank
		err = render.WriteJSON(os.Stdout, counts)
	} else {
		var parts phrases
		parts.add(!c.retract, "Learned %s", figure.Counted(t.Learned, "label"))
		parts.add(c.retract, "Took back %s", figure.Counted(t.Retracted, "label"))
		parts.add(t.Corrected > 0, "corrected %s", figure.Count(t.Corrected))
		parts.add(t.Duplicates > 0, "%s already stood so", figure.Count(t.Duplicates))
		parts.add(c.blank > 0, "%s had no label", figure.Counted(c.blank, "row"))
		notef("%s.", strings.Join(parts, "; "))
	}
	if c.failed > 0 {
		return fmt.Errorf("%s could not be used:\n  %s", figure.Counted(c.failed, "row"), strings.Join(c.failures, "\n  "))
	}
	return err
}
