package main

import (
	"math"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/server"
)

const mostModelBytes = 32 << 30

// registerFolderLimits lets any command raise the limits of a data folder that no server holds.
// They would crowd every command's help, so only that of serve lists them.
func (a *app) registerFolderLimits(global *pflag.FlagSet) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	registerLimits(all, &a.limits, new(server.Options))
	for _, name := range []string{"text-bytes", "mail-bytes", "request-bytes", "items", "label-bytes", "fields", "dimensions", "producers", "models", "memory"} {
		flag := all.Lookup("max-" + name)
		flag.Hidden = true
		global.AddFlag(flag)
	}
}

// allowSettings lifts the two limits that a new model's own flags set.
func (a *app) allowSettings(flags *pflag.FlagSet) {
	if flags.Changed("max-labels") {
		a.limits.Labels = learner.MaxLabels
	}
	if flags.Changed("max-bytes") {
		a.limits.ModelBytes = mostModelBytes
	}
}

func registerLimits(f *pflag.FlagSet, l *store.Limits, o *server.Options) {
	*l = store.DefaultLimits()
	o.MaxStreams, o.MaxConnections = server.DefaultMaxStreams, server.DefaultMaxConnections
	const most = math.MaxInt32
	f.Var(sizeFlag(&l.TextBytes, 1, most), "max-text-bytes", "the largest text of a document, with its fields")
	f.Var(sizeFlag(&l.MailBytes, 1, most), "max-mail-bytes", "the largest mail, with its attachments")
	f.Var(sizeFlag(&l.RequestBytes, 64<<10, most), "max-request-bytes", "the largest request or response")
	f.Var(countFlag(&l.Items, 1, most), "max-items", "the most documents or examples in a request")
	f.Var(countFlag(&l.Labels, 2, learner.MaxLabels), "max-labels", "the most labels in a new model")
	f.Var(sizeFlag(&l.LabelBytes, 32, most), "max-label-bytes", "the longest label, id, user, producer or name of a field")
	f.Var(countFlag(&l.Fields, 1, most), "max-fields", "the most fields in a document")
	f.Var(countFlag(&l.Dimensions, 1, learner.MaxDense), "max-dimensions", "the longest dense vector")
	f.Var(countFlag(&l.Producers, 1, most), "max-producers", "the most producers that a model remembers")
	f.Var(countFlag(&l.Models, 1, most), "max-models", "the most models")
	f.Var(sizeFlag(&l.ModelBytes, 1<<20, mostModelBytes), "max-model-bytes", "where the weights of a new model stop growing")
	f.Var(sizeFlag(&l.Memory, 32<<20, math.MaxInt64/2), "max-memory", "memory for models and requests in flight")
	f.Lookup("max-memory").DefValue = "75% of what the process may use"
	f.Var(countFlag(&o.MaxStreams, 1, most), "max-streams", "the most streams and calls open at once")
	f.Var(countFlag(&o.MaxConnections, 1, most), "max-connections", "the most connections to each address; more have to wait")
}
