// Package tokenizer cuts text into the tokens that Hugging Face's tokenizers library
// would, by the same tokenizer.json. It never pads, truncates or adds marks such as [CLS].
//
// A text flows through a chain of stages. Each rewrites or splits it and passes the
// pieces on, and the last one turns a piece into tokens.
package tokenizer

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
)

// A Token is an entry of the vocabulary, and the bytes of the text that gave it.
type Token struct {
	ID, Start, End int32
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	stages []stage
	// Words spells the tokens, by id.
	Words []string
	// Special lists the ids that stand for no words, such as that of unknown text.
	Special []int32
}

// Scratch is the working memory of Encode. Its zero value is ready.
type Scratch struct {
	stages []stage
	depth  int
	// buffers has the source, and then one for each stage's output.
	buffers []piece
	source  string
	// counting is 0, 1, 2...: the places of the characters in any ASCII source.
	counting []int32
	tokens   []Token
	paths    []path
}

type stage func(s *Scratch, p piece)

// A piece is valid UTF-8, with the place in the source of the character behind each byte.
type piece struct {
	text []byte
	from []int32
}

func (p piece) cut(start, end int) piece { return piece{p.text[start:end], p.from[start:end]} }

// attribute gives one origin to all text that has none yet.
func (p *piece) attribute(from int32) {
	for len(p.from) < len(p.text) {
		p.from = append(p.from, from)
	}
}

func (p *piece) add(text string, from int32) {
	p.text = append(p.text, text...)
	p.attribute(from)
}

func (p *piece) join(other piece) {
	p.text, p.from = append(p.text, other.text...), append(p.from, other.from...)
}

// Encode returns a text's tokens, in s's memory. Invalid bytes are read as U+FFFD.
func (t *Tokenizer) Encode(text string, s *Scratch) []Token {
	s.stages, s.source, s.tokens = t.stages, text, s.tokens[:0]
	for len(s.buffers) <= len(t.stages) {
		s.buffers = append(s.buffers, piece{})
	}
	s.pass(s.whole())
	s.source = ""
	return s.tokens
}

// whole returns the source as a piece.
func (s *Scratch) whole() piece {
	p := s.buffer()
	if ascii.ValidString(s.source) {
		for len(s.counting) < len(s.source) {
			s.counting = append(s.counting, int32(len(s.counting)))
		}
		p.text = append(p.text, s.source...)
		return piece{p.text, s.counting[:len(p.text)]}
	}
	valid, from := p.text, p.from // locals stay in registers
	for i, r := range s.source {
		for valid = utf8.AppendRune(valid, r); len(from) < len(valid); {
			from = append(from, int32(i))
		}
	}
	p.text, p.from = valid, from
	return *p
}

// buffer returns the running stage's own, empty.
func (s *Scratch) buffer() *piece {
	p := &s.buffers[s.depth]
	p.text, p.from = p.text[:0], p.from[:0]
	return p
}

// pass gives a piece to the next stage.
func (s *Scratch) pass(p piece) {
	if len(p.text) > 0 {
		s.depth++
		s.stages[s.depth-1](s, p)
		s.depth--
	}
}

// emit adds the token for the bytes of p from start to end.
func (s *Scratch) emit(id int32, p *piece, start, end int) {
	last := p.from[end-1]
	_, size := utf8.DecodeRuneInString(s.source[last:])
	s.tokens = append(s.tokens, Token{id, p.from[start], last + int32(size)})
}

// Parse reads a tokenizer.json. It refuses any part that it does not know.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		AddedTokens  []addedToken `json:"added_tokens"`
		Normalizer   *step
		PreTokenizer *step `json:"pre_tokenizer"`
		Model        modelSettings
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	t := new(Tokenizer)
	normalizers, err := file.Normalizer.stages(normalizer)
	if err != nil {
		return nil, err
	}
	splitters, err := file.PreTokenizer.stages(splitter)
	if err != nil {
		return nil, err
	}
	model, err := t.parseModel(&file.Model)
	if err != nil {
		return nil, err
	}

	var raw, normalized []addedToken
	for _, added := range file.AddedTokens {
		if err := t.admit(added.ID, added.Content); err != nil {
			return nil, err
		}
		if added.Special {
			t.Special = append(t.Special, added.ID)
		}
		if added.Normalized {
			added.Content = rewrite(normalizers, added.Content)
			normalized = append(normalized, added)
		} else {
			raw = append(raw, added)
		}
	}
	t.stages = slices.Concat(findAdded(raw), normalizers, findAdded(normalized), splitters, []stage{model})
	return t, nil
}

func (t *Tokenizer) admit(id int32, word string) error {
	if id < 0 || id > maxTrieBytes {
		return fmt.Errorf("a token has the id %d", id)
	}
	t.Words = append(t.Words, make([]string, max(0, int(id)+1-len(t.Words)))...)
	t.Words[id] = word
	return nil
}

func rewrite(normalizers []stage, text string) (result string) {
	t := Tokenizer{stages: append(slices.Clip(normalizers), func(_ *Scratch, p piece) { result = string(p.text) })}
	t.Encode(text, new(Scratch))
	return result
}

// A step holds the settings of a normalizer or a pre-tokenizer, of any type.
type step struct {
	Type                       string
	Normalizers, Pretokenizers []step

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool
	Charsmap     []byte `json:"precompiled_charsmap"`
	Pattern      struct{ String, Regex string }
	Content      string
	StripLeft    bool `json:"strip_left"`
	StripRight   bool `json:"strip_right"`

	Replacement    string
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool
}

func (st *step) stages(build func(*step) (stage, error)) (all []stage, err error) {
	if st == nil {
		return nil, nil
	}
	if st.Type != "Sequence" {
		one, err := build(st)
		return []stage{one}, err
	}
	for _, part := range append(st.Normalizers, st.Pretokenizers...) {
		more, err := part.stages(build)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func unsupported(kind, name string) error {
	return fmt.Errorf("the %s %q is not supported; use a model with a WordPiece or Unigram tokenizer, or run this one as an --encoder", kind, name)
}

func orElse(setting *bool, otherwise bool) bool {
	if setting == nil {
		return otherwise
	}
	return *setting
}
