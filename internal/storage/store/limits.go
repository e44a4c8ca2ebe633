package store

import (
	"cmp"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/model"
)

// Limits bounds what a store takes in. A field that is 0 has its default.
type Limits struct {
	// TextBytes bounds a document's text and its fields' values together.
	TextBytes int
	MailBytes int
	// RequestBytes and Items bound the content of one request.
	RequestBytes int
	Items        int
	// LabelBytes also bounds an id, a user, a producer and a field's name.
	LabelBytes int
	Fields     int
	Dimensions int
	// Producers is how many each model remembers.
	Producers int
	Models    int
	// Labels and ModelBytes are saved in a model when it is created.
	Labels     int
	ModelBytes int64
	// Memory is for all models and for the requests that wait for the journal.
	Memory int64
}

// DefaultLimits returns the limits of a store that is given none.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	defaults := model.Defaults()
	l.TextBytes = cmp.Or(l.TextBytes, 4<<20)
	l.MailBytes = cmp.Or(l.MailBytes, 50<<20)
	l.RequestBytes = cmp.Or(l.RequestBytes, 64<<20)
	l.Items = cmp.Or(l.Items, 65536)
	l.LabelBytes = cmp.Or(l.LabelBytes, 256)
	l.Fields = cmp.Or(l.Fields, 1024)
	l.Dimensions = cmp.Or(l.Dimensions, 4096)
	l.Producers = cmp.Or(l.Producers, 65536)
	l.Models = cmp.Or(l.Models, 1000)
	l.Labels = cmp.Or(l.Labels, defaults.MaxLabels)
	l.ModelBytes = cmp.Or(l.ModelBytes, defaults.MaxBytes)
	if l.Memory == 0 {
		l.Memory = memory.Limit() / 4 * 3
	}
	return l
}

func (l *Limits) check() error {
	least := min(l.TextBytes, l.MailBytes, l.RequestBytes, l.Items, l.LabelBytes, l.Fields, l.Dimensions, l.Producers, l.Models)
	if least < 0 || l.Memory < 0 {
		return document.Errorf(document.Invalid, "no limit may be negative")
	}
	_, err := model.New(l.bound(model.Defaults()))
	return err
}

// bound saves the limits in a new model's settings, unless those ask for less.
func (l *Limits) bound(settings model.Settings) model.Settings {
	defaults := model.Defaults()
	if settings.MaxLabels == 0 || settings.MaxLabels == defaults.MaxLabels || settings.MaxLabels > l.Labels {
		settings.MaxLabels = l.Labels
	}
	if settings.MaxBytes == 0 || settings.MaxBytes == defaults.MaxBytes || settings.MaxBytes > l.ModelBytes {
		settings.MaxBytes = l.ModelBytes
	}
	return settings
}

func tooLarge(what string, got, limit int, unit, flag string) *document.Error {
	return document.Errorf(document.Limit, "%s has %d %s, and the limit is %d; send less or raise --%s", what, got, unit, limit, flag)
}

func (l *Limits) tooLong(what, name string) *document.Error {
	return tooLarge(what, len(name), l.LabelBytes, "bytes", "max-label-bytes")
}

// A LargeRequestError refuses a request that may pass in smaller parts.
type LargeRequestError struct{ cause *document.Error }

func (e LargeRequestError) Error() string { return e.cause.Reason }
func (e LargeRequestError) Unwrap() error { return e.cause }

// checkBatch returns about the bytes of a request's content, and the rows that are past a limit.
func (l *Limits) checkBatch(rows *document.Batch) (total int, refused []document.Rejection, err error) {
	if rows.Len() > l.Items {
		return 0, nil, LargeRequestError{tooLarge("the request", rows.Len(), l.Items, "items", "max-items")}
	}
	if size, fit := l.SurelyFit(rows); fit && size <= l.RequestBytes/8 {
		return size, nil, nil
	}
	check := l.CheckRows(rows)
	for row := range rows.Len() {
		size, err := check.Row(row)
		if total += size; err != nil {
			refused = append(refused, document.Rejection{Index: row, Err: err})
		}
	}
	if total > l.RequestBytes {
		return 0, nil, LargeRequestError{tooLarge("the request", total, l.RequestBytes, "bytes", "max-request-bytes")}
	}
	return total, refused, nil
}
