package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/input"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
	"github.com/sluice/sluice/internal/tools/worker"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/model"
)

// workerFlags are those of every kind of worker.
type workerFlags struct {
	cluster   kafkaFlags
	input     inputFlags
	format    string
	given     worker.Options
	idFromKey bool
}

func (w *workerFlags) register(cmd *cobra.Command, defaultGroup string) {
	w.cluster.register(cmd)
	w.input.registerColumns(cmd)
	flags, o := cmd.Flags(), &w.given
	flags.StringSliceVar(&o.From, "from", nil, "the `TOPICS` to read, separated by commas")
	flags.StringVar(&o.Group, "group", "", "the consumer `GROUP` whose workers share the partitions (default: "+defaultGroup+")")
	flags.StringVar(&o.DeadLetters, "dead-letters", "", "the `TOPIC` for events that cannot be used (default: GROUP.dead-letters)")
	flags.StringVar(&o.OffsetsTopic, "offsets-topic", "", "the `TOPIC` that keeps the group's offsets after Kafka has expired them (default: GROUP.offsets)")
	flags.StringVar(&w.format, "format", string(worker.JSON), "the `FORMAT` of an event: json, text, mail or protobuf")
	flags.BoolVar(&o.FromEnd, "from-end", false, "have a new group skip the events that the topics already hold")
	flags.BoolVar(&o.UntilEnd, "until-end", false, "stop once the group is past all that the topics hold now")
	flags.StringVar(&o.Name, "worker-name", "", "a `NAME` that is unique in the group, under which a restart resumes without waiting")
	flags.DurationVar(&o.Timeout, "worker-timeout", worker.DefaultTimeout, "how long the group waits for a silent worker")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"json", "text", "mail", "protobuf"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(*cobra.Command, []string) error { return w.check() }
	flagsFromEnvironment(cmd)
}

func (w *workerFlags) registerIDFromKey(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.idFromKey, "id-from-key", false, "take each document's id from its record's key")
	cmd.MarkFlagsMutuallyExclusive("id-from-key", "id-column")
}

func (w *workerFlags) check() error {
	if _, err := w.cluster.config().Options(); err != nil {
		return err
	}
	if len(w.given.From) == 0 {
		return errors.New("name the topic to read with --from TOPIC")
	}
	if (w.namesColumns() || w.input.allFields || w.input.skipColumns != nil) && !strings.EqualFold(w.format, string(worker.JSON)) {
		return fmt.Errorf("columns and fields are parts of JSON events, and the format is %q", w.format)
	}
	return nil
}

func (w *workerFlags) namesColumns() bool {
	return w.input.labelColumns != nil || !reflect.ValueOf(w.input.columns).IsZero()
}

// options completes the flags with what the model says, which may be nil.
func (w *workerFlags) options(b *backend.Backend, ref string, m *sluicev1.Model, defaultGroup string) worker.Options {
	o := w.given
	o.Backend, o.Model = b, ref
	o.Cluster, o.Group = w.cluster.config(), cmp.Or(o.Group, defaultGroup)
	o.DeadLetters = cmp.Or(o.DeadLetters, o.Group+".dead-letters")
	o.OffsetsTopic = cmp.Or(o.OffsetsTopic, o.Group+".offsets")
	o.Events = worker.Events{
		Format: worker.Format(strings.ToLower(w.format)), IDFromKey: w.idFromKey,
		Mapping: w.input.options(input.Options{Remembered: wire.ColumnsFromProto(m.GetColumns()), MultiLabel: m.GetSettings().GetMultiLabel()}),
	}
	o.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil))
	return o
}

// runWorker runs until a signal, then reports what was committed.
func (a *app) runWorker(cmd *cobra.Command, work func(context.Context) (worker.Totals, error)) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	totals, err := work(ctx)
	if err != nil && totals.Events == 0 {
		return err
	}
	if a.json {
		return errors.Join(err, render.WriteJSON(cmd.OutOrStdout(), totals))
	}
	summary := figure.Counted(totals.Events, "event") + ", " + figure.Counted(totals.DeadLetters, "dead letter")
	if totals.Duplicates > 0 {
		summary += ", " + figure.Count(totals.Duplicates) + " already learned"
	}
	fmt.Fprintln(cmd.OutOrStdout(), summary)
	return err
}

func newKafkaScoreCommand(a *app) *cobra.Command {
	var flags workerFlags
	var output worker.Output
	var routes []string
	var top uint16
	cmd := &cobra.Command{
		Use:   "score MODEL --from TOPIC --to TOPIC",
		Short: "Score each event of a topic into another topic, exactly once",
		Long: `Score each event of a topic into another topic. An event keeps its key, payload
and headers, and gains the headers sluice-label, sluice-probability, sluice-unsure
and sluice-revision. Consumers with isolation.level=read_committed see it once.

Start more workers with the same flags to share the partitions. Through a server, a
worker follows the model as it learns; on a data folder alone, it keeps the model
as it was at the start.`,
		Example: `  sluice kafka score spam --kafka localhost:9092 --from messages --to scored
  sluice kafka score spam --kafka localhost:9092 --from messages --to inbox --route spam=junk --unsure review
  sluice kafka score spam --kafka localhost:9092 --from lines --format text --to scored --envelope`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeModel,
	}
	run := func(cmd *cobra.Command, b *backend.Backend, args []string) error {
		if output.To == "" {
			return errors.New("name the topic to write with --to TOPIC")
		}
		m, err := b.Describe(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if output.Routes, err = parseRoutes(routes, m); err != nil {
			return err
		}
		// Without the version, so that moving to another does not score the topic again.
		name, _, _ := strings.Cut(args[0], "@")
		options := flags.options(b, args[0], m, "sluice.score."+name+"."+output.To)
		output.Top = int(top)
		return a.runWorker(cmd, func(ctx context.Context) (worker.Totals, error) { return worker.Score(ctx, options, output) })
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withModel(backend.Access(output.Remember), run)(cmd, args)
	}
	flags.register(cmd, "sluice.score.MODEL.TO")
	cmd.Flags().BoolVar(&output.Remember, "remember", false, "keep the events and their answers, for feedback by id and review")
	flags.registerIDFromKey(cmd)
	cmd.Flags().StringVar(&output.To, "to", "", "the `TOPIC` for every scored event that is not routed elsewhere")
	cmd.Flags().StringArrayVar(&routes, "route", nil, "send a label's events to a topic of their own, as `LABEL=TOPIC`; repeatable")
	cmd.Flags().StringVar(&output.Unsure, "unsure", "", "the `TOPIC` for events that the model is unsure of (default: that of --to)")
	cmd.Flags().BoolVar(&output.Envelope, "envelope", false, "write one JSON object with the event and its prediction, instead of adding headers")
	cmd.Flags().Uint16Var(&top, "top", 0, "also list the `N` likeliest labels")
	return cmd
}

func parseRoutes(entries []string, m *sluicev1.Model) (map[string]string, error) {
	routes := map[string]string{}
	for _, entry := range entries {
		at := strings.LastIndexByte(entry, '=') // a label may hold one, a topic may not
		if at <= 0 || at == len(entry)-1 {
			return nil, fmt.Errorf("--route %s: write it as LABEL=TOPIC", entry)
		}
		label := model.LabelKey(entry[:at])
		if _, taken := routes[label]; taken {
			return nil, fmt.Errorf("--route: the label %q has two routes", label)
		}
		routes[label] = entry[at+1:]
		if !slices.ContainsFunc(m.Labels, func(known *sluicev1.Label) bool { return model.LabelKey(known.Name) == label }) {
			notef("The model has no label %q yet, so nothing goes to %s until it learns one.", entry[:at], routes[label])
		}
	}
	return routes, nil
}

func newKafkaLearnCommand(a *app) *cobra.Command {
	var flags workerFlags
	var teaching worker.Teaching
	cmd := &cobra.Command{
		Use:   "learn MODEL --from TOPIC",
		Short: "Learn each labelled event of a topic, exactly once",
		Long: `Learn each labelled event of a topic, exactly once, in the order of its partition.

Start more workers with the same flags and --server to share the partitions.`,
		Example: `  sluice kafka learn spam --kafka localhost:9092 --from feedback
  sluice kafka learn alerts --kafka localhost:9092 --from reviewed --label-column verdict --field http.status:category
  sluice kafka learn spam --kafka localhost:9092 --from reported --format mail --label spam --correction`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeModel,
	}
	cmd.RunE = a.withModel(backend.Write, func(cmd *cobra.Command, b *backend.Backend, args []string) error {
		name := args[0]
		if strings.Contains(name, "@") {
			return fmt.Errorf("%s is a saved version, which cannot learn: leave out the @ and its name", name)
		}
		m, err := b.Describe(cmd.Context(), name)
		if err != nil && document.CodeOf(err) != document.NotFound {
			return err
		}
		options := flags.options(b, name, m, "sluice.learn."+name)
		teaching.SaveColumns = flags.namesColumns()
		return a.runWorker(cmd, func(ctx context.Context) (worker.Totals, error) { return worker.Learn(ctx, options, teaching) })
	})
	flags.register(cmd, "sluice.learn.MODEL")
	cmd.Flags().StringVar(&teaching.Label, "label", "", "give every event this `LABEL`")
	cmd.Flags().StringVar(&teaching.LabelHeader, "label-header", "", "take the label from the record header of this `NAME`")
	cmd.Flags().BoolVar(&teaching.Correction, "correction", false, "learn every event as a correction, which takes effect at once")
	cmd.MarkFlagsMutuallyExclusive("label", "label-header", "label-column")
	return cmd
}
