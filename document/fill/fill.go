// Package fill readies a batch's rows for a model: it decodes their mail and gets their vectors.
package fill

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/embedding"
	"github.com/sluice/sluice/document/mail"
	"github.com/sluice/sluice/internal/base/parallel"
)

// Vectors says where rows get their vectors. The zero value gives them none.
type Vectors struct {
	Sources embedding.Sources
	// Source names one of Sources.
	Source string
	// Fingerprint is the one that a model has saved. Without one, any vectors will do.
	Fingerprint string
}

// Rows fills in a batch in place, but for the rows that skip lists in ascending order.
func Rows(ctx context.Context, rows *document.Batch, skip []document.Rejection, vectors Vectors) error {
	if !rows.HasMail() && vectors.Source == "" {
		return nil
	}
	places := make([]int, 0, rows.Len())
	for row := range rows.Len() {
		if len(skip) > 0 && skip[0].Index == row {
			skip = skip[1:]
		} else {
			places = append(places, row)
		}
	}
	if rows.HasMail() {
		decodeMail(rows, places)
	}
	if vectors.Source == "" || len(places) == 0 {
		return nil
	}
	return vectors.fill(ctx, rows, places)
}

func decodeMail(rows *document.Batch, places []int) {
	places = slices.DeleteFunc(slices.Clone(places), func(row int) bool { return rows.Mail(row) == nil })
	docs := documents(rows, places)
	parallel.For(len(docs), func(i int) { mail.Fill(docs[i]) })
	for i, row := range places {
		rows.SetMail(row, nil)
		rows.SetText(row, docs[i].Text)
		rows.SetFields(row, docs[i].Fields)
	}
}

func documents(rows *document.Batch, places []int) []*document.Document {
	docs := make([]*document.Document, len(places))
	for i, row := range places {
		docs[i] = new(rows.Document(row))
	}
	return docs
}

func (v Vectors) fill(ctx context.Context, rows *document.Batch, places []int) error {
	source, err := v.Sources.Get(v.Source)
	if err == nil && v.Fingerprint == "" {
		v.Fingerprint, err = source.Fingerprint(ctx)
	}
	if err != nil {
		return err
	}
	if words, ok := source.(*embedding.WordVectors); ok {
		table, err := words.Table(ctx, v.Fingerprint)
		if err == nil {
			embed(table, rows, places)
		}
		return err
	}
	docs := documents(rows, places)
	if err := source.Fill(ctx, v.Fingerprint, docs); err != nil {
		return err
	}
	for i, row := range places {
		if rows.Vector(row) == nil {
			rows.SetVector(row, docs[i].Vector)
		}
	}
	return nil
}

var scratches = sync.Pool{New: func() any { return new(embedding.Scratch) }}

// embed spares a table, which takes microseconds, the garbage of a vector for each document.
func embed(table *embedding.Table, rows *document.Batch, places []int) {
	s := scratches.Get().(*embedding.Scratch)
	defer scratches.Put(s)
	places = slices.DeleteFunc(places, func(row int) bool { return rows.Vector(row) != nil })
	rows.GrowVectors(len(places), table.Dimensions())
	for _, row := range places {
		doc := rows.Document(row)
		rows.SetVector(row, table.Embed(&doc, s))
	}
}

// Words returns what can name the words behind the vectors, or nil.
func (v Vectors) Words(ctx context.Context) document.VectorWords {
	if words, ok := v.Sources[v.Source].(*embedding.WordVectors); ok {
		if table, err := words.Table(ctx, v.Fingerprint); err == nil {
			return table
		}
	}
	return nil
}
