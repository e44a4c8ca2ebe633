package render

import (
	"bytes"
	"io"
	"strings"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/wire"
)

// The lists of documents to review call the model's answer a guess, and never a label.
// So one that is passed on to feedback as it is teaches nothing.

// WriteReviewTable lists documents for a terminal of some width.
func WriteReviewTable(w io.Writer, items []*sluicev1.ReviewItem, width int) error {
	table := NewTable("ID", "GUESS", ">", "REASON", "DOCUMENT")
	for _, item := range items {
		p, chance := item.Prediction, ""
		if p.Label != "" {
			chance = Percent(p.Probability)
		}
		table.Row(item.Document.Id, p.Label, chance, item.Reason, Gist(new(wire.DocumentFromProto(item.Document)), max(width-50, 40)))
	}
	return table.Write(w)
}

// WriteReviewCSV lists documents for a spreadsheet, with an empty column for their labels.
func WriteReviewCSV(w io.Writer, items []*sluicev1.ReviewItem) error {
	out := []byte("id,label,guess,probability,reason,text\n")
	for _, item := range items {
		out = append(appendCSVCell(out, item.Document.Id), ",,"...)
		out = append(appendCSVCell(out, item.Prediction.Label), ',')
		out = append(append(append(AppendProbability(out, item.Prediction.Probability), ','), item.Reason...), ',')
		out = append(appendCSVCell(out, spelledOut(wire.DocumentFromProto(item.Document))), '\n')
	}
	_, err := w.Write(out)
	return err
}

// spelledOut is a document's fields, one a line, and then its text.
func spelledOut(doc document.Document) string {
	var text []byte
	for _, field := range doc.Fields {
		text = append(text, field.Name+": "+field.Value()+"\n"...)
	}
	return wire.ValidUTF8(string(bytes.TrimSpace(append(text, doc.Text...))))
}

// WriteReviewJSON writes a line for each document.
func WriteReviewJSON(w io.Writer, items []*sluicev1.ReviewItem) error {
	for _, item := range items {
		doc, p := wire.DocumentFromProto(item.Document), Plain(item.Prediction).(map[string]any)
		err := WriteJSON(w, struct {
			ID          string  `json:"id"`
			Guess       string  `json:"guess"`
			Probability float64 `json:"probability"`
			Reason      string  `json:"reason"`
			Text        string  `json:"text"`
			Fields      any     `json:"fields"`
			User        string  `json:"user,omitempty"`
			Scores      any     `json:"scores"`
		}{doc.ID, item.Prediction.Label, item.Prediction.Probability, item.Reason, doc.Text, Plain(item.Document).(map[string]any)["fields"], doc.User, p["scores"]})
		if err != nil {
			return err
		}
	}
	return nil
}

// Unguarded returns the value of a cell to which a CSV file of ours may have added an apostrophe.
func Unguarded(cell string) string {
	if value, guarded := strings.CutPrefix(cell, "'"); guarded && isFormula(value) {
		return value
	}
	return cell
}
