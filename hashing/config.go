package hashing

import (
	"slices"

	"github.com/sluice/sluice/document"
)

// A Tokenizer is a rule that cuts text into words.
type Tokenizer string

// The tokenizers.
const (
	TokenizerDefault    Tokenizer = "default"    // letters, digits and marks; one character where a script has no spaces
	TokenizerSklearn    Tokenizer = "sklearn"    // two or more letters, digits or underscores
	TokenizerWhitespace Tokenizer = "whitespace" // whatever stands between spaces
	TokenizerRegex      Tokenizer = "regex"      // each match of Config.TokenPattern
)

// A TF says how a bucket's repeats within a document count.
type TF string

// The ways to count repeats.
const (
	TFPresence  TF = "presence"  // once
	TFCount     TF = "count"     // each time
	TFSublinear TF = "sublinear" // 1 + ln(count)
)

// Limits on a Config.
const (
	MaxBits    = 28
	MaxNGram   = 16
	MaxCrosses = 64
	// MaxPairedFields is how many of a document's fields CrossAll takes.
	MaxPairedFields = 64

	maxPatternBytes = 1024
	maxWeight       = 100
)

// A Range of n-gram lengths includes both ends. The zero Range means none.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// A Cross names two fields whose values also count in combination. The name
// "text" includes the document's own text.
type Cross struct {
	First  string `json:"first"`
	Second string `json:"second"`
}

// A Config fixes how documents become vectors. Start from Default or Counts.
type Config struct {
	// Bits sets the table's size: 2^Bits buckets.
	Bits int `json:"bits"`
	// Signed gives each term a hashed sign, so that collisions cancel on average.
	Signed bool `json:"signed"`

	Tokenizer Tokenizer `json:"tokenizer"`
	// TokenPattern is the RE2 expression of TokenizerRegex.
	TokenPattern string `json:"token_pattern,omitempty"`
	FoldCase     bool   `json:"fold_case"`
	NFKC         bool   `json:"nfkc"`
	FoldAccents  bool   `json:"fold_accents"`
	// FoldDisguises reads digits for letters, look-alike letters and spaced letters as the
	// words that they stand for, and adds a term for the disguise. It needs the default tokenizer.
	FoldDisguises bool `json:"fold_disguises,omitempty"`
	// StopWords are removed first, then Lemmas replace words, then Stem applies.
	StopWords []string          `json:"stop_words,omitempty"`
	Lemmas    map[string]string `json:"lemmas,omitempty"`
	// Stem is one of StemLanguages, or empty.
	Stem string `json:"stem,omitempty"`

	NGrams                Range   `json:"ngrams"`
	CharNGrams            Range   `json:"char_ngrams"`
	CharNGramsAcrossWords bool    `json:"char_ngrams_across_words"`
	Crosses               []Cross `json:"crosses,omitempty"`
	TF                    TF      `json:"tf"`
	// CrossAll counts every two fields in combination, texts aside.
	CrossAll bool `json:"cross_all,omitempty"`
	// OneNumberBin gives a number one term in place of nine. Near numbers then have less
	// in common, so it is for a learner that also reads the numbers themselves.
	OneNumberBin bool `json:"one_number_bin,omitempty"`

	// NGramWeight is the value of an n-gram of two or more words. A word has 1.
	NGramWeight float32 `json:"ngram_weight"`
	// Markers lets n-grams include the start and the end of the text.
	Markers bool `json:"markers"`
	// UnspacedTrigrams lets n-grams that end at two words go on to three where each word
	// is one character of a script without spaces, since two of those are only a word.
	UnspacedTrigrams bool `json:"unspaced_trigrams"`
	// PrefixLength adds the first so many characters of each longer word. Prefixes,
	// affixes and punctuation come only with single words (NGrams.Min is 1).
	PrefixLength int     `json:"prefix_length"`
	PrefixWeight float32 `json:"prefix_weight"`
	// AffixWords makes up for a short text's few features: in one of at most so many
	// words, each word's first three and last three characters count too.
	AffixWords  int     `json:"affix_words"`
	AffixWeight float32 `json:"affix_weight"`
	// InfixWeight is the value of each four characters in a row within a word. Only short prose
	// that is not English has those, and only with single words and without CharNGrams.
	InfixWeight float32 `json:"infix_weight,omitempty"`
	// PunctuationWeight is the value of a punctuation mark, symbol or emoji under
	// the default tokenizer. 0 leaves them out.
	PunctuationWeight float32 `json:"punctuation_weight"`
	// CharNGramWeight is the value of a character n-gram beside words. Alone it has 1.
	CharNGramWeight float32 `json:"char_ngram_weight"`
	// TitleWeight, unless 0, multiplies the values of the words, prefixes and pairs of
	// words on a text's first line, if that is short.
	TitleWeight float32 `json:"title_weight,omitempty"`
	// IdentifierWeight is the value of the character n-grams of a text that is one string,
	// such as a domain name. It applies with single words, and without CharNGrams.
	IdentifierWeight float32 `json:"identifier_weight,omitempty"`
	// FieldShare keeps a short field from drowning in a long text: a field is scaled
	// up until its squared length is this share of the longest part's. 0 scales nothing.
	FieldShare float32 `json:"field_share"`
}

// Default returns the settings that suit most text in any language.
func Default() Config {
	return Config{
		Bits:              20,
		Signed:            true,
		Tokenizer:         TokenizerDefault,
		FoldCase:          true,
		NFKC:              true,
		FoldDisguises:     true,
		NGrams:            Range{1, 2},
		TF:                TFPresence,
		NGramWeight:       0.7,
		Markers:           true,
		UnspacedTrigrams:  true,
		PrefixLength:      5,
		PrefixWeight:      0.85,
		AffixWords:        16,
		AffixWeight:       0.6,
		InfixWeight:       0.65,
		PunctuationWeight: 1,
		CharNGramWeight:   0.5,
		TitleWeight:       3,
		IdentifierWeight:  0.7,
		FieldShare:        0.1,
	}
}

// Counts returns the settings of scikit-learn's CountVectorizer.
func Counts() Config {
	return Config{
		Bits:            20,
		Tokenizer:       TokenizerSklearn,
		FoldCase:        true,
		NGrams:          Range{1, 1},
		TF:              TFCount,
		NGramWeight:     1,
		CharNGramWeight: 1,
	}
}

func invalid(format string, args ...any) error {
	return document.Errorf(document.Invalid, format, args...)
}

func (c *Config) check() error {
	tokenizers := []Tokenizer{TokenizerDefault, TokenizerSklearn, TokenizerWhitespace, TokenizerRegex}
	switch {
	case c.Bits < 1 || c.Bits > MaxBits:
		return invalid("bits is %d; choose from 1 to %d", c.Bits, MaxBits)
	case !slices.Contains(tokenizers, c.Tokenizer):
		return invalid("unknown tokenizer %q; choose default, sklearn, whitespace or regex", c.Tokenizer)
	case c.Tokenizer == TokenizerRegex && c.TokenPattern == "":
		return invalid(`the regex tokenizer needs a token pattern, such as \pL+`)
	case c.Tokenizer != TokenizerRegex && c.TokenPattern != "":
		return invalid("a token pattern needs the regex tokenizer, not %q", c.Tokenizer)
	case len(c.TokenPattern) > maxPatternBytes:
		return invalid("the token pattern has %d bytes; the limit is %d", len(c.TokenPattern), maxPatternBytes)
	case !slices.Contains([]TF{TFPresence, TFCount, TFSublinear}, c.TF):
		return invalid("unknown tf %q; choose presence, count or sublinear", c.TF)
	case !c.NGrams.valid():
		return invalid("ngrams is %d-%d; give a rising range within 1-%d, or 0 for no words", c.NGrams.Min, c.NGrams.Max, MaxNGram)
	case !c.CharNGrams.valid():
		return invalid("char ngrams is %d-%d; give a rising range within 1-%d, or 0 for none", c.CharNGrams.Min, c.CharNGrams.Max, MaxNGram)
	case c.PrefixLength < 0 || c.PrefixLength > 8:
		return invalid("the prefix length is %d; choose from 0 to 8", c.PrefixLength)
	case !(c.FieldShare >= 0 && c.FieldShare <= 1):
		return invalid("the field share is %v; choose from 0 to 1", c.FieldShare)
	case len(c.Crosses) > MaxCrosses:
		return invalid("there are %d crosses; the limit is %d", len(c.Crosses), MaxCrosses)
	}
	for _, weight := range []float32{c.NGramWeight, c.PrefixWeight, c.AffixWeight, c.InfixWeight, c.PunctuationWeight, c.CharNGramWeight, c.TitleWeight, c.IdentifierWeight} {
		if !(weight >= 0 && weight <= maxWeight) {
			return invalid("a feature weight is %v; choose from 0 to %d", weight, maxWeight)
		}
	}
	for _, cross := range c.Crosses {
		if cross.First == "" || cross.Second == "" {
			return invalid("a cross needs the names of two fields; got %q and %q", cross.First, cross.Second)
		}
	}
	return nil
}

func (c *Config) unmasks() bool { return c.FoldDisguises && c.Tokenizer == TokenizerDefault }

func (r Range) valid() bool {
	return r == Range{} || 1 <= r.Min && r.Min <= r.Max && r.Max <= MaxNGram
}
