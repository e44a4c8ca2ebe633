package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/mail"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/wire"
)

func init() { register(newScoreCommand) }

type scoreCommand struct {
	*app
	input    inputFlags
	layout   render.Layout
	texts    []string
	user     string
	csv      bool
	ids      []string
	remember bool
}

func newScoreCommand(a *app) *cobra.Command {
	c := &scoreCommand{app: a}
	cmd := &cobra.Command{
		Use:        "score MODEL[@NAME] [FILE...]",
		SuggestFor: []string{"predict", "classify", "explain"},
		Short:      "Classify texts, files or a live pipe",
		Long: `Classify each row, and print one result for it, in order. A row that cannot be scored
gets an error in its place, and the command then fails once it has done the rest.
Files are read with the columns that the model learned from.`,
		Example: `  sluice score tickets --text "I was charged twice" --explain
  sluice score tickets new.csv --csv --with-text > scored.csv
  sluice score tickets new.jsonl --json --top 3
  tail -f app.log | sluice score alerts`,
		GroupID:           groupClassify,
		Args:              arguments(1, -1),
		ValidArgsFunction: a.completeModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withModel(backend.Access(c.remember), c.run)(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.texts, "text", nil, "score this `TEXT` instead of a file; repeatable")
	flags.IntVar(&c.layout.Top, "top", 0, "list the `N` likeliest labels")
	flags.BoolVar(&c.layout.Explain, "explain", false, "mark the words that decided")
	flags.StringVar(&c.layout.Against, "against", "", "explain why the answer beat this `LABEL`, or else the runner-up")
	flags.StringVar(&c.user, "user", "", "answer to the taste of this `USER`")
	flags.BoolVar(&c.csv, "csv", false, "print results as CSV")
	flags.BoolVar(&c.layout.Text, "with-text", false, "add each document's text to JSON or CSV")
	flags.BoolVar(&c.remember, "remember", false, "keep the documents and their answers, for 'sluice feedback' and 'sluice review'")
	flags.StringArrayVar(&c.ids, "id", nil, "the `ID` of each --text, in order")
	c.input.register(cmd)
	return cmd
}

func (c *scoreCommand) run(cmd *cobra.Command, b *backend.Backend, args []string) error {
	switch {
	case c.csv && c.json:
		return errors.New("give either --csv or --json, not both")
	case c.layout.Top < 0:
		return errors.New("--top cannot be negative")
	case len(c.texts) > 0 && len(args) > 1:
		return errors.New("give either --text or files, not both")
	case len(c.ids) > 0 && len(c.ids) != len(c.texts):
		return errors.New("give one --id for each --text; a file's ids are in its --id-column")
	}
	m, err := b.Describe(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	c.layout.Explain = c.layout.Explain || c.layout.Against != ""
	c.layout.MultiLabel = m.Settings.MultiLabel
	c.layout.Top = min(c.layout.Top, int(m.Settings.GetMaxLabels()))
	if c.csv {
		c.layout.Top = min(c.layout.Top, len(m.Labels))
	}
	examples := textExamples(c.texts)
	for i, id := range c.ids {
		examples[i].ID = id
	}
	source := backend.Only(input.BatchOf("--text", examples))
	if len(c.texts) == 0 {
		reader, err := c.input.open(cmd, args[1:], input.Options{Settled: true, Remembered: wire.ColumnsFromProto(m.Columns)})
		if err != nil && strings.Contains(strings.Join(args[1:], " "), " ") && !slices.ContainsFunc(args[1:], looksLikeFile) {
			return fmt.Errorf("%w\nTo score a text rather than a file, give it as --text", err)
		} else if err != nil {
			return err
		}
		defer reader.Close()
		defer noteSkipped(reader)
		source = announced(reader)
	}
	if source = backend.ForUser(c.user, asLoneField(wire.ColumnsFromProto(m.Columns), source)); c.remember {
		source = backend.WithIDs(source)
	}
	options := client.ScoreOptions{Top: c.layout.Top, Explain: c.layout.Explain, Against: c.layout.Against, Remember: c.remember}
	out := &results{format: c.format(), showsText: c.layout.Text || (!c.json && !c.csv)}
	if err := b.ScoreAll(cmd.Context(), args[0], options, source, out.write); err != nil {
		return err
	}
	return out.finish()
}

func (c *scoreCommand) format() render.Format {
	switch width := terminalWidth(os.Stdout); {
	case c.json:
		return &render.JSONLines{Layout: c.layout}
	case c.csv:
		return &render.CSV{Layout: c.layout}
	default:
		colour := width > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		return &render.Columns{Layout: c.layout, Width: cmp.Or(width, 100), Heading: width > 0, Colour: colour}
	}
}

// announced says how the files are read, once that is known: to a person at a
// terminal, and to anyone if the scores must do without one of the model's inputs.
func announced(r *input.Reader) backend.Source {
	watched, warned := terminalWidth(os.Stderr) > 0, false
	return func() (*input.Batch, error) {
		batch, err := r.Next()
		if warn := !warned && r.LacksColumns(); err == nil && (watched || warn) {
			notef("Reading %s.", r.Describe())
			watched, warned = false, warned || warn
		}
		return batch, err
	}
}

// asLoneField lets a text stand for the URL or the address that is a model's only input.
func asLoneField(columns document.Columns, source backend.Source) backend.Source {
	key, ok := input.LoneAddress(columns)
	if !ok {
		return source
	}
	return func() (*input.Batch, error) {
		batch, err := source()
		for row := 0; err == nil && row < batch.Len(); row++ {
			if text := strings.TrimSpace(batch.Text(row)); text != "" && batch.Shape(row) == (document.Shape{}) {
				batch.SetFields(row, []document.Field{{Name: key.Name, Kind: key.Kind, Text: text}})
				batch.SetText(row, "")
			}
		}
		return batch, err
	}
}

// results prints each run of predictions in one write, as soon as it is scored.
type results struct {
	format       render.Format
	showsText    bool
	row          document.Example
	buffer       []byte
	rows, failed int
	firstFailure error
	// odd counts the rows whose inputs the model did not expect, as firstOdd describes.
	odd      int
	firstOdd string
}

func (r *results) write(s *backend.Scored) error {
	if columns, ok := r.format.(*render.Columns); ok {
		columns.Fit(s.Predictions)
	}
	r.buffer = r.buffer[:0]
	if r.rows == 0 {
		r.buffer = r.format.AppendHeader(r.buffer)
	}
	r.rows += len(s.Predictions)
	for i := range s.Predictions {
		doc, p := &r.row.Document, &s.Predictions[i]
		if r.showsText {
			s.Rows.ReadExample(&r.row, i)
		}
		if p.Err != nil {
			p.Err = document.Errorf(p.Err.Code, "%v: %s", s.Place(i), p.Err.Reason)
			if r.failed++; r.failed == 1 {
				r.firstFailure = p.Err
			}
		} else if len(doc.Mail) > 0 {
			mail.Fill(doc) // a server decoded only its own copy
		}
		if p.Mismatch != nil {
			if r.odd++; r.odd == 1 {
				r.firstOdd = fmt.Sprintf("%v, %s", s.Place(i), describeMismatch(p.Mismatch))
			}
		}
		r.buffer = r.format.AppendRow(r.buffer, doc, p)
	}
	_, err := os.Stdout.Write(r.buffer)
	return err
}

func describeMismatch(m *document.Mismatch) string {
	var parts phrases
	parts.add(len(m.Unknown) > 0, "has the unknown %q", m.Unknown)
	parts.add(len(m.Missing) > 0, "lacks the usual %q", m.Missing)
	return strings.Join(parts, " and ")
}

func (r *results) finish() error {
	if r.odd > 0 {
		notef("%s of %s had other inputs than the model expects, which lowers their evidence. The first, %s.", figure.Count(r.odd), figure.Counted(r.rows, "row"), r.firstOdd)
	}
	if r.failed > 0 {
		return fmt.Errorf("%s of %s could not be scored; the first: %s", figure.Count(r.failed), figure.Counted(r.rows, "row"), r.firstFailure.Error())
	}
	if r.rows > 0 {
		return nil
	}
	_, err := os.Stdout.Write(r.format.AppendHeader(nil))
	return err
}
