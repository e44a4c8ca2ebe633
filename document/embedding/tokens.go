package embedding

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/document/embedding/internal/tokenizer"
	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/portable"
)

// maxTokenized is how many bytes of each text a tokenizer reads: some 3,500 tokens, by
// when their mean has long settled. Stored models depend on it.
const maxTokenized = 16 << 10

// tokens is the vocabulary of a model's folder.
type tokens struct {
	tokenizer *tokenizer.Tokenizer
	entries   []entry // by id
}

// weighByRank gives each token an IDF by its place, as vocabularies list frequent ones first.
// BERT's starts with placeholders and every single character, which take no place: such
// a mark counts as common, but a letter outside ASCII, which may be a word, does not.
func (v *tokens) weighByRank() {
	const commonest, ordinary = 3, 1000
	rank := 0
	for id, word := range v.tokenizer.Words {
		least := commonest
		if r, size := utf8.DecodeRuneInString(word); size < len(word) && !strings.HasPrefix(word, "[unused") {
			rank++
		} else if size > 1 && unicode.IsLetter(r) {
			least = ordinary
		}
		v.entries[id].By = idf(max(rank, least))
	}
}

func (v *tokens) each(text string, s *Scratch, visit func(term)) {
	for _, token := range v.tokenizer.Encode(text[:min(len(text), maxTokenized)], &s.tokens) {
		if e := v.entries[token.ID]; e.By != 0 {
			visit(term{e, int(token.Start), int(token.End)})
		}
	}
}

// word takes in the rest of a word that was cut into several tokens, and leaves out the
// space that starts a token. A space by itself goes to what follows it.
func (*tokens) word(text string, t term) (start, end int) {
	isEdge := func(r rune) bool { return separates(r) || unicode.In(r, unspaced...) }
	inWord := func(r rune) bool { return !isEdge(r) }
	if start = len(text) - len(strings.TrimLeftFunc(text[t.start:], unicode.IsSpace)); start == len(text) {
		return t.start, t.end
	}
	first, size := utf8.DecodeRuneInString(text[start:])
	if end = max(t.end, start+size); inWord(first) {
		start = len(strings.TrimRightFunc(text[:start], inWord))
	}
	if last, _ := utf8.DecodeLastRuneInString(text[:end]); inWord(last) {
		end = len(text) - len(strings.TrimLeftFunc(text[end:], inWord))
	}
	return start, end
}

// normalize is quicker than that of a file of words, whose rounding stored models depend on.
func (*tokens) normalize(sum []float32) {
	if squares := dense.Dot(sum, sum); squares > 0 {
		dense.Scale(sum, 1/portable.Sqrt(squares))
	}
}
