package document

// ScoreOptions asks for more than the best guess.
type ScoreOptions struct {
	// Top is how many labels to list in Prediction.Scores.
	Top int
	// Explain asks for Prediction.Explanation.
	Explain bool
	// Against makes the explanation say why the best guess beat this label or, where it is
	// the best guess, the runner-up.
	Against string
	// Recognize asks for Prediction.Learned.
	Recognize bool
	// Words, if set, lets an explanation name the words behind a document's vector.
	Words VectorWords
	// Room, if set, is a list to which explanations append their contributions. A caller
	// who is done with them can empty it, and so use its memory again.
	Room *[]Contribution
}

// VectorWords knows of which words a vector is the sum.
type VectorWords interface {
	// EachWord visits the parts of the product of slopes and doc.Vector, each with its place
	// in a field or, for -1, in the text. It reports false if the vector is not of its making.
	EachWord(doc *Document, slopes []float32, visit func(field, start, end int, part float64)) bool
}

// A Prediction is a model's answer for one document.
type Prediction struct {
	ID string
	// Label is the best guess. It is empty while the model knows no label.
	Label       string
	Probability float64
	// Unsure is set while the model knows fewer than two labels, when the
	// document gives no evidence or has too little relevance, or below the label's threshold.
	Unsure bool
	// Learned says that the model has learned a document with this content and id.
	Learned bool
	// Evidence is the share of the document's features that the model has seen.
	Evidence float64
	// Relevance is how much the document is like those that the model is for:
	// Probability times Evidence, and less for an unusual vector.
	Relevance float64
	// Mismatch is nil if the document has the inputs that the model expects.
	// Predictions may share one.
	Mismatch *Mismatch
	// Labels lists, for a multi-label model, every label that applies.
	Labels []string
	// Scores lists the likeliest labels, best first.
	Scores      []LabelScore
	Explanation *Explanation
	// Err is set when the document could not be scored.
	Err *Error
}

// A Mismatch names inputs: "text", "vector" or fields.
type Mismatch struct {
	// Unknown are those of a document that the model has never learned from. Missing
	// are those that it lacks, and that nearly all recent examples had.
	Unknown, Missing []string
}

// A LabelScore is one label's probability.
type LabelScore struct {
	Label       string
	Probability float64
}

// An Explanation breaks the best guess's logit into parts: Bias and the
// contributions add up to Logit.
type Explanation struct {
	// Against is the label, if any, whose logit and parts have been subtracted.
	Against string
	Logit   float64
	Bias    float64
	// Contributions are ordered by strength.
	Contributions []Contribution
}

// A Contribution is the part that one word, phrase or field had in a logit.
type Contribution struct {
	// Term is the word or phrase as written, or the field's value.
	Term string
	// Field is empty for the document's own text.
	Field string
	// Start and End are byte offsets into the text or field. Both are 0 for what
	// has no place in a text.
	Start, End int
	// Value is positive for the label and negative against it.
	Value float64
}

// A Receipt acknowledges a batch of examples. Each was learned, is a duplicate
// or was rejected.
type Receipt struct {
	Learned int
	// Duplicates counts the examples that had been sent before. They are a request's
	// first, but may lie anywhere in a batch that took several requests.
	Duplicates int
	Rejected   []Rejection
	// Created is set when this batch created the model.
	Created bool
	// Revision is the model's revision with the batch applied.
	Revision uint64
	// Predictions has, on request, each example's score from before it was learned.
	Predictions []Prediction
}

// A Rejection is an example that was not learned.
type Rejection struct {
	// Index is its place in the batch.
	Index int
	Err   *Error
}
