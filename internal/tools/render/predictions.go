package render

import (
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/escape"
)

// A Format lays out predictions, one for each row, appending to a reused buffer.
type Format interface {
	AppendHeader(dst []byte) []byte
	AppendRow(dst []byte, doc *document.Document, p *document.Prediction) []byte
}

// Layout says what the rows of a Format hold.
type Layout struct {
	document.ScoreOptions
	MultiLabel bool
	// Text adds each document's text to JSON and CSV.
	Text bool
}

// JSONLines is the Format of one JSON object a line.
type JSONLines struct{ Layout }

// AppendHeader implements Format.
func (*JSONLines) AppendHeader(dst []byte) []byte { return dst }

// AppendRow implements Format.
func (f *JSONLines) AppendRow(dst []byte, doc *document.Document, p *document.Prediction) []byte {
	dst = append(dst, '{')
	if p.ID != "" {
		dst = append(escape.AppendJSONString(append(dst, `"id":`...), p.ID), ',')
	}
	if f.Text {
		dst = append(escape.AppendJSONString(append(dst, `"text":`...), doc.Text), ',')
	}
	if p.Err != nil {
		return append(escape.AppendJSONString(append(dst, `"error":`...), p.Err.Reason), "}\n"...)
	}
	dst = appendJSONScore(dst, p.Label, p.Probability)
	if f.MultiLabel {
		dst = AppendJSONLabels(append(dst, `,"labels":`...), p.Labels)
	}
	dst = strconv.AppendBool(append(dst, `,"unsure":`...), p.Unsure)
	dst = appendEvidence(append(dst, `,"evidence":`...), p.Evidence)
	dst = AppendProbability(append(dst, `,"relevance":`...), p.Relevance)
	if m := p.Mismatch; m != nil {
		dst = AppendJSONLabels(append(dst, `,"unknown_inputs":`...), m.Unknown)
		dst = AppendJSONLabels(append(dst, `,"missing_inputs":`...), m.Missing)
	}
	if f.Top > 0 {
		dst = AppendJSONScores(append(dst, `,"scores":`...), p.Scores)
	}
	if e := p.Explanation; e != nil {
		if e.Against != "" {
			dst = escape.AppendJSONString(append(dst, `,"against":`...), e.Against)
		}
		dst = appendFloat(append(dst, `,"logit":`...), e.Logit)
		dst = appendFloat(append(dst, `,"bias":`...), e.Bias)
		dst = appendJSONList(append(dst, `,"contributions":`...), e.Contributions, appendJSONContribution)
	}
	return append(dst, "}\n"...)
}

// AppendJSONLabels appends labels as a JSON array.
func AppendJSONLabels(dst []byte, labels []string) []byte {
	return appendJSONList(dst, labels, escape.AppendJSONString)
}

// AppendJSONScores appends scores as a JSON array of objects.
func AppendJSONScores(dst []byte, scores []document.LabelScore) []byte {
	return appendJSONList(dst, scores, func(dst []byte, s document.LabelScore) []byte {
		return append(appendJSONScore(append(dst, '{'), s.Label, s.Probability), '}')
	})
}

func appendJSONScore(dst []byte, label string, probability float64) []byte {
	dst = escape.AppendJSONString(append(dst, `"label":`...), label)
	return AppendProbability(append(dst, `,"probability":`...), probability)
}

func appendJSONContribution(dst []byte, c document.Contribution) []byte {
	dst = escape.AppendJSONString(append(dst, `{"term":`...), c.Term)
	if c.Field != "" {
		dst = escape.AppendJSONString(append(dst, `,"field":`...), c.Field)
	}
	dst = strconv.AppendInt(append(dst, `,"start":`...), int64(c.Start), 10)
	dst = strconv.AppendInt(append(dst, `,"end":`...), int64(c.End), 10)
	return append(appendPart(append(dst, `,"value":`...), c.Value), '}')
}

// appendPart gives nine decimals of a part of a logit, whose weights have no more. That is much quicker than all.
func appendPart(dst []byte, v float64) []byte {
	size := math.Abs(v)
	if !(size >= 1e-6 && size < 1) {
		return appendFloat(dst, v)
	}
	// Signs are hard to predict.
	return AppendProbability(append(dst, '-')[:len(dst)+branchless.One(v < 0)], size)
}

func appendJSONList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}

func appendFloat(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'g', -1, 64) }

// Evidence is an estimate, so three decimals are plenty, as long as some never shows as none.
func appendEvidence(dst []byte, evidence float64) []byte {
	return AppendProbability(dst, math.Ceil(evidence*1000)/1000)
}

// CSV is the Format of comma-separated values under a header.
type CSV struct{ Layout }

// AppendHeader implements Format.
func (f *CSV) AppendHeader(dst []byte) []byte {
	dst = append(dst, "id,label,probability,unsure,evidence,relevance,"...)
	if f.MultiLabel {
		dst = append(dst, "labels,"...)
	}
	for rank := 2; rank <= f.Top; rank++ {
		dst = append(dst, "label_"+strconv.Itoa(rank)+",probability_"+strconv.Itoa(rank)+","...)
	}
	if f.Explain {
		dst = append(dst, "for,against,"...)
	}
	if f.Text {
		dst = append(dst, "text,"...)
	}
	return append(dst, "error\n"...)
}

// AppendRow implements Format.
func (f *CSV) AppendRow(dst []byte, doc *document.Document, p *document.Prediction) []byte {
	cell := func(text string) { dst = append(appendCSVCell(dst, text), ',') }
	cell(p.ID)
	if p.Err == nil {
		cell(p.Label)
		dst = append(AppendProbability(dst, p.Probability), ',')
		dst = append(strconv.AppendBool(dst, p.Unsure), ',')
		dst = append(appendEvidence(dst, p.Evidence), ',')
		dst = append(AppendProbability(dst, p.Relevance), ',')
	} else {
		dst = append(dst, ",,,,,"...)
	}
	if f.MultiLabel {
		cell(strings.Join(p.Labels, ", "))
	}
	for rank := 1; rank < f.Top; rank++ {
		if rank < len(p.Scores) {
			cell(p.Scores[rank].Label)
			dst = append(AppendProbability(dst, p.Scores[rank].Probability), ',')
		} else {
			dst = append(dst, ",,"...)
		}
	}
	if f.Explain {
		inFavour, against := deciding(p.Explanation)
		cell(listTerms(inFavour))
		cell(listTerms(against))
	}
	if f.Text {
		cell(doc.Text)
	}
	if p.Err != nil {
		dst = appendCSVCell(dst, p.Err.Reason)
	}
	return append(dst, '\n')
}
