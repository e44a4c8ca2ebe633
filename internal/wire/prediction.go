package wire

import (
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// PredictionToProto converts a prediction. Every string in the result is UTF-8.
func PredictionToProto(p *document.Prediction) *sluicev1.Prediction {
	m := new(sluicev1.Prediction)
	if writePrediction(m, p); p.Explanation != nil {
		for _, c := range p.Explanation.Contributions {
			m.Contributions = append(m.Contributions, &sluicev1.Contribution{
				Term: ValidUTF8(c.Term), Field: ValidUTF8(c.Field), Start: uint32(c.Start), End: uint32(c.End), Value: c.Value,
			})
		}
	}
	return m
}

// writePrediction overwrites m with all but the contributions, and reuses the items that its lists have held.
func writePrediction(m *sluicev1.Prediction, p *document.Prediction) {
	m.Id, m.Label = ValidUTF8(p.ID), ValidUTF8(p.Label)
	m.Probability, m.Unsure, m.Evidence = p.Probability, p.Unsure, p.Evidence
	m.Relevance, m.Learned, m.UnknownInputs, m.MissingInputs = p.Relevance, p.Learned, nil, nil
	if p.Mismatch != nil {
		m.UnknownInputs, m.MissingInputs = p.Mismatch.Unknown, p.Mismatch.Missing
	}
	m.Error = ItemErrorToProto(p.Err)
	m.Labels, m.Scores = m.Labels[:0], m.Scores[:0]
	m.Bias, m.Logit, m.Against = 0, 0, ""
	for _, label := range p.Labels {
		m.Labels = append(m.Labels, ValidUTF8(label))
	}
	for _, score := range p.Scores {
		s := extend(&m.Scores)
		s.Label, s.Probability = ValidUTF8(score.Label), score.Probability
	}
	if p.Explanation != nil {
		m.Bias, m.Logit, m.Against = p.Explanation.Bias, p.Explanation.Logit, p.Explanation.Against
	}
}

// extend lengthens a list by one item, an old one if there is one to spare.
func extend[T any](list *[]*T) *T {
	items := *list
	if n := len(items); n < cap(items) && items[:n+1][n] != nil {
		*list = items[:n+1]
	} else {
		*list = append(items, new(T))
	}
	return (*list)[len(items)]
}

// predictionFromProto converts a prediction.
func predictionFromProto(m *sluicev1.Prediction) (p document.Prediction) {
	readPrediction(&p, m)
	return p
}

func readPrediction(p *document.Prediction, m *sluicev1.Prediction) {
	// Field by field: a literal is built on the stack and then copied, which is slower.
	*p = document.Prediction{}
	p.ID, p.Label, p.Labels = m.Id, m.Label, m.Labels
	p.Probability, p.Unsure, p.Evidence = m.Probability, m.Unsure, m.Evidence
	p.Relevance, p.Learned = m.Relevance, m.Learned
	if len(m.UnknownInputs)+len(m.MissingInputs) > 0 {
		p.Mismatch = &document.Mismatch{Unknown: m.UnknownInputs, Missing: m.MissingInputs}
	}
	if m.Error != nil {
		p.Err = itemError(m.Error.Code, m.Error.Reason)
	}
	if len(m.Scores) > 0 {
		p.Scores = make([]document.LabelScore, len(m.Scores))
		for i, s := range m.Scores {
			p.Scores[i] = document.LabelScore{Label: s.Label, Probability: s.Probability}
		}
	}
	if len(m.Contributions) == 0 && m.Bias == 0 && m.Logit == 0 && m.Against == "" {
		return
	}
	p.Explanation = &document.Explanation{Against: m.Against, Logit: m.Logit, Bias: m.Bias}
	for _, c := range m.Contributions {
		p.Explanation.Contributions = append(p.Explanation.Contributions, document.Contribution{
			Term: c.Term, Field: c.Field, Start: int(c.Start), End: int(c.End), Value: c.Value,
		})
	}
}

// ItemErrorToProto converts one item's error, which may be nil.
func ItemErrorToProto(err *document.Error) *sluicev1.ItemError {
	if err == nil {
		return nil
	}
	code := sluicev1.ErrorCode_ERROR_CODE_INVALID
	switch err.Code {
	case document.Limit:
		code = sluicev1.ErrorCode_ERROR_CODE_LIMIT
	case document.NotFound:
		code = sluicev1.ErrorCode_ERROR_CODE_NOT_FOUND
	}
	return &sluicev1.ItemError{Code: code, Reason: ValidUTF8(err.Reason)}
}

func itemError(code sluicev1.ErrorCode, reason string) *document.Error {
	if code == sluicev1.ErrorCode_ERROR_CODE_LIMIT {
		return &document.Error{Code: document.Limit, Reason: reason}
	}
	return &document.Error{Code: document.Invalid, Reason: reason}
}
