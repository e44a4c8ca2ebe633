// Command sluice learns, scores and serves text classifiers.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice/sluice/document"
	_ "github.com/sluice/sluice/internal/base/collector" // spares a short command its collections
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/base/suggest"
	"github.com/sluice/sluice/internal/tools/render"
)

func main() {
	a := &app{}
	err := errors.Join(newRootCommand(a).Execute(), a.close())
	if a.server != "" && document.CodeOf(err) == document.Unavailable {
		err = a.explainOutage(err)
	}
	if a.remote && document.CodeOf(err) == document.Limit && strings.Contains(err.Error(), "--max-") {
		err = fmt.Errorf("%w\nThe limit is the server's: give the flag to 'sluice serve'", err)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sluice:", render.SafeLines(strings.TrimSpace(err.Error())))
		os.Exit(1)
	}
}

var commands []func(*app) *cobra.Command

// register adds a command. Each command's file calls it from init.
func register(newCommand func(*app) *cobra.Command) { commands = append(commands, newCommand) }

// The sections of the main help, for a command's GroupID.
const (
	groupClassify = "classify"
	groupModels   = "models"
	groupText     = "text"
	groupOperate  = "operate"
)

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Learn from labelled text and classify new text, from files or as a service",
		Example: `  sluice learn tickets tickets.csv              learn from a file with labels
  sluice score tickets --text "card declined"   classify one text
  sluice eval tickets held-out.csv              see how good the model is
  sluice serve                                  serve the models over gRPC and HTTP`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupClassify, Title: "Classify:"},
		&cobra.Group{ID: groupModels, Title: "Manage models:"},
		&cobra.Group{ID: groupText, Title: "Look into text:"},
		&cobra.Group{ID: groupOperate, Title: "Run a service:"},
	)
	a.register(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if isBulkJob(cmd) {
			memory.UseHugePages()
		}
		a.allowSettings(cmd.Flags())
		return readEnvironment(cmd)
	}
	root.SetFlagErrorFunc(explainFlagError)
	for _, newCommand := range commands {
		root.AddCommand(newCommand(a))
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
	polish(root)
	cobra.AddTemplateFunc("width", func() int { return cmp.Or(terminalWidth(os.Stdout), 120) })
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped width "))
	return root
}

// polish lists each command's flags in their author's order, and has a group of
// commands refuse an unknown one, where cobra would print help and succeed.
func polish(parent *cobra.Command) {
	parent.Flags().SortFlags = false
	for _, cmd := range parent.Commands() {
		polish(cmd)
	}
	if !parent.HasParent() || parent.Runnable() {
		return
	}
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return parent.Help()
		}
		var names []string
		for _, cmd := range parent.Commands() {
			names = append(names, cmd.Name())
		}
		return fmt.Errorf("unknown command %q; %s takes one of %s", args[0], parent.CommandPath(), strings.Join(names, ", "))
	}
}

// environmentAnnotation marks a command whose own flags, like the global ones,
// can be set by SLUICE_* variables.
const environmentAnnotation = "environment"

// flagsFromEnvironment lets SLUICE_SOME_FLAG stand for each --some-flag of cmd.
func flagsFromEnvironment(cmd *cobra.Command) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[environmentAnnotation] = "all"
}

func readEnvironment(cmd *cobra.Command) error {
	var errs []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		global := cmd.Root().PersistentFlags().Lookup(flag.Name) == flag
		if flag.Changed || (!global && cmd.Annotations[environmentAnnotation] == "") {
			return
		}
		// A folder named on the command line beats a server named in the environment.
		if global && flag.Name == "server" && cmd.Flags().Changed("data") && os.Getenv("SLUICE_DATA") != cmd.Flag("data").Value.String() {
			return
		}
		name := "SLUICE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" {
			if err := cmd.Flags().Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if name := suggest.Closest(unknown.GetSpecifiedName(), names); name != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, name)
		}
	}
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// arguments accepts from least to most arguments (most < 0: any number), and
// answers a wrong count with the command's usage line.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		problem := "too many arguments"
		if len(args) < least {
			problem = "missing an argument"
		} else if most < 0 || len(args) <= most {
			return nil
		}
		return fmt.Errorf("%s\nusage: %s", problem, cmd.UseLine())
	}
}

// interruptible returns a context that ends at the first SIGINT or SIGTERM, for
// commands that have something to finish. A second signal ends the process.
func interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// isBulkJob reports whether a command gains by huge pages. A service must be able to give
// memory back, and a single document is done in little more time than they take to set up.
func isBulkJob(cmd *cobra.Command) bool {
	single := cmd.Flags().Changed("text") || cmd.Name() == "filter" || cmd.Name() == "similarity"
	return !single && (cmd.GroupID == groupClassify || cmd.GroupID == groupText)
}
