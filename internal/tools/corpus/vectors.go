package corpus

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/internal/base/escape"
	"github.com/sluice/sluice/internal/tools/render"
)

// A Format appends a row and its sparse vector to dst.
type Format func(dst []byte, rows *document.Batch, row int, vector []document.Feature) []byte

// WriteVectors writes every row, in order.
func (c *Corpus) WriteVectors(ctx context.Context, w io.Writer, embed Embedder, format Format) error {
	return inSlabs(ctx, c, embed, func(s slab, out *[]byte) {
		text := (*out)[:0]
		c.pipeline.EachVector(s.rows, s.from, s.to, func(row int, vector []document.Feature) { text = format(text, s.rows, row, vector) })
		*out = text
	}, func(_ slab, out *[]byte) error {
		_, err := w.Write(*out)
		return err
	})
}

// JSON is the Format of JSON Lines, with or without each row's terms.
func (c *Corpus) JSON(withTerms bool) Format {
	return func(dst []byte, rows *document.Batch, row int, vector []document.Feature) []byte {
		dst = append(dst, '{')
		if id := rows.ID(row); id != "" {
			dst = append(escape.AppendJSONString(append(dst, `"id":`...), id), ',')
		}
		if labels := rows.Labels(row); c.multiLabel {
			dst = append(dst, `"labels":[`...)
			for _, n := range labels {
				dst = append(escape.AppendJSONString(dst, rows.LabelNames()[n]), ',')
			}
			dst = append(bytes.TrimSuffix(dst, []byte(",")), "],"...)
		} else if len(labels) > 0 {
			dst = append(escape.AppendJSONString(append(dst, `"label":`...), rows.LabelNames()[labels[0]]), ',')
		}
		dst = appendVectorJSON(dst, vector, rows.Vector(row))
		if withTerms {
			dst = appendTermsJSON(append(dst, `,"terms":`...), c.pipeline.Terms(rows, row, vector))
		}
		return append(dst, "}\n"...)
	}
}

// TermTable is the Format that shows people a row's terms.
func (c *Corpus) TermTable(dst []byte, rows *document.Batch, row int, vector []document.Feature) []byte {
	table := render.NewTable("term", "kind", ">count", ">bucket", ">value")
	for _, t := range c.pipeline.Terms(rows, row, vector) {
		table.Row(Show(t.Text, t.Kind, t.Field), t.Kind, strconv.Itoa(t.Count), fmt.Sprint(t.Bucket), fmt.Sprintf("%.4f", t.Value))
	}
	dst = render.AppendGist(append(dst, "# "...), new(rows.Document(row)), 98)
	return fmt.Appendf(dst, "\n%s\n", table)
}

// Show writes a term as people read it: with its field, an ellipsis where the rest
// of a word was cut off, and quotes around characters, whose spaces matter.
func Show(text, kind, field string) string {
	switch kind {
	case hashing.KindPrefix.String():
		text += "…"
	case hashing.KindSuffix.String():
		text = "…" + text
	case hashing.KindInfix.String():
		text = "…" + text + "…"
	case hashing.KindChars.String():
		text = `"` + text + `"`
	case hashing.KindNumber.String():
		return field + "≈" + text
	}
	if field != "" {
		return field + "=" + text
	}
	return text
}
