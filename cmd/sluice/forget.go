package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/protobuf/types/known/timestamppb"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
)

func init() { register(newForgetCommand) }

type forgetCommand struct {
	*app
	ids, users, producers []string
	since, until          string
	dryRun, yes           bool
}

func newForgetCommand(a *app) *cobra.Command {
	c := &forgetCommand{app: a}
	cmd := &cobra.Command{
		Use:        "forget MODEL",
		SuggestFor: []string{"unlearn", "erase"},
		Short:      "Take examples out of a model, as if it had never seen them",
		Long: `Make a model the one that never saw some examples. Their text leaves the data folder,
and the versions that knew them are removed, so this cannot be undone. The model must
keep a history. Several kinds of flags pick the examples that meet them all.

The command first says what it will do and, at a terminal, asks.`,
		Example: `  sluice forget tickets --user ann@example.com
  sluice forget tickets --id T-1041 --id T-1042
  sluice forget tickets --since "2026-03-02 14:00" --until "2026-03-02 15:30"
  sluice forget tickets --producer importer --since 2h --dry-run`,
		GroupID:           groupModels,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeModel,
		RunE:              a.withModel(backend.Write, c.run),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.ids, "id", nil, "the examples with this `ID`; repeatable")
	flags.StringArrayVar(&c.users, "user", nil, "the examples of this `USER`; repeatable")
	flags.StringArrayVar(&c.producers, "producer", nil, "the examples that the producer of this `NAME` sent; repeatable")
	flags.StringVar(&c.since, "since", "", "the examples learned from this `TIME` on: a date, a date and time, or so long ago, such as 2h")
	flags.StringVar(&c.until, "until", "", "the examples learned before this `TIME`")
	flags.BoolVar(&c.dryRun, "dry-run", false, "only say what would be forgotten")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	return cmd
}

// anyOf returns nil for a flag that was not given.
func anyOf(names []string) *sluicev1.Names {
	if len(names) == 0 {
		return nil
	}
	return &sluicev1.Names{AnyOf: names}
}

// parseMoment returns nil for a flag that was not given. A time without a zone is local.
func parseMoment(cmd *cobra.Command, flag, text string) (*timestamppb.Timestamp, error) {
	if !cmd.Flags().Changed(flag) {
		return nil, nil
	}
	var ago period
	if ago.Set(text) == nil {
		return timestamppb.New(time.Now().Add(-time.Duration(ago))), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return timestamppb.New(t), nil
		}
	}
	return nil, fmt.Errorf(`--%s %q: give a time such as 2026-03-02, "2026-03-02 14:00" or 2026-03-02T14:00:00Z, or 2h for two hours ago`, flag, text)
}

func (c *forgetCommand) run(cmd *cobra.Command, b *backend.Backend, args []string) (err error) {
	r := &sluicev1.ForgetRequest{Model: args[0], Ids: anyOf(c.ids), Users: anyOf(c.users), Producers: anyOf(c.producers), DryRun: true}
	if r.Since, err = parseMoment(cmd, "since", c.since); err != nil {
		return err
	}
	if r.Until, err = parseMoment(cmd, "until", c.until); err != nil {
		return err
	}
	plan, err := b.History().Forget(cmd.Context(), r)
	if err != nil {
		return err
	}
	if c.dryRun && c.json {
		return render.WriteProto(os.Stdout, plan)
	}
	if notef("%s", describePlan(args[0], plan)); c.dryRun {
		return nil
	}
	if takesAny(plan) && !c.yes && term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprint(os.Stderr, "This cannot be undone. Go on? [y/N] ")
		if answer, _ := bufio.NewReader(os.Stdin).ReadString('\n'); !strings.HasPrefix(strings.ToLower(answer), "y") {
			return errors.New("nothing was forgotten")
		}
	}
	r.DryRun = false // even with nothing to take, since this finishes a forget that was cut short
	done, err := b.History().Forget(cmd.Context(), r)
	if err != nil || !takesAny(done) && !c.json {
		return err
	}
	return c.confirm(done, "Forgot %s. Backups, exports and rebuilt models that were made before still know them.", figure.Counted(done.Examples+done.UndoneExamples, "example"))
}

func takesAny(f *sluicev1.ForgetResponse) bool { return f.Examples+f.UndoneExamples+f.Documents > 0 }

func describePlan(name string, f *sluicev1.ForgetResponse) string {
	var said phrases
	said.add(!takesAny(f), "No example in the history of %s matches.", name)
	said.add(f.Examples > 0, "This takes %s out of %s and its history.", figure.Counted(f.Examples, "example"), name)
	said.add(f.UndoneExamples > 0, "It erases %s that a rollback or an import had undone.", figure.Counted(f.UndoneExamples, "example"))
	said.add(f.Documents > 0, "It erases %s from the inbox.", figure.Counted(f.Documents, "document"))
	said.add(len(f.Versions) > 0, "It removes the versions that knew them: %s.", strings.Join(f.Versions, ", "))
	said.add(f.Challenger, "The challenger forgets them too.")
	said.add(f.Passed > 0, "The model learned %s before its history reaches. Those were not searched, and cannot be taken out.", figure.Counted(f.Passed, "example"))
	return strings.Join(said, "\n")
}
