package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/hashing"
)

// settingsFlags are the pipeline's flags, shared by every command that takes settings.
type settingsFlags struct {
	flags *pflag.FlagSet

	preset, tokenizer, tokenPattern, stem, lemmas, stopWords string
	ngrams, charNgrams, tf, idf, norm, learner, embedding    string
	crosses                                                  []string
	signed, foldCase, nfkc, foldAccents, acrossWords         bool
	foldDisguises, multiLabel                                bool
	bits, minDF, maxLabels                                   uint32
	maxDF, rate, l2                                          float64
	maxBytes                                                 int64
}

// register adds the flags that turn text into vectors.
func (s *settingsFlags) register(cmd *cobra.Command) {
	f := pflag.NewFlagSet("pipeline", pflag.ContinueOnError)
	f.StringVar(&s.preset, "preset", "", "start from `NAME`: default, or scikit-learn's counts or tfidf")
	f.Uint32Var(&s.bits, "bits", 20, "the table has 2^`N` buckets")
	f.BoolVar(&s.signed, "signed", false, "give each feature a hashed sign; =false turns it off")
	f.StringVar(&s.tokenizer, "tokenizer", "", "split text by `RULE`: default, sklearn, whitespace or regex")
	f.StringVar(&s.tokenPattern, "token-pattern", "", "each match of this `REGEXP` is a token; implies --tokenizer regex")
	f.BoolVar(&s.foldCase, "fold-case", false, "ignore letter case; =false turns it off")
	f.BoolVar(&s.nfkc, "nfkc", false, "normalise Unicode to NFKC; =false turns it off")
	f.BoolVar(&s.foldAccents, "fold-accents", false, "ignore accents")
	f.BoolVar(&s.foldDisguises, "fold-disguises", false, "read fr33 and f r e e as free; =false turns it off")
	f.StringVar(&s.stem, "stem", "", "stem words by the Snowball rules of `LANGUAGE`, such as english")
	f.StringVar(&s.lemmas, "lemmas", "", "replace words by their lemmas from `FILE`")
	f.StringVar(&s.stopWords, "stop-words", "", "drop the words in `LIST`: english, or a file")
	f.StringVar(&s.ngrams, "ngrams", "", "word n-grams of lengths `MIN-MAX`, such as 1-2; 0 for no words")
	f.StringVar(&s.charNgrams, "char-ngrams", "", "character n-grams of lengths `MIN-MAX` within words, such as 3-5")
	f.BoolVar(&s.acrossWords, "char-ngrams-across-words", false, "let character n-grams span spaces")
	f.StringArrayVar(&s.crosses, "cross", nil, "also count two fields in combination, as `FIELD,FIELD`; all takes every pair")
	f.StringVar(&s.tf, "tf", "", "`HOW` repeats count: presence, count or sublinear")
	f.StringVar(&s.idf, "idf", "", "`HOW` rare terms are favoured: none, smooth or sqrt")
	f.StringVar(&s.norm, "norm", "", "scale each vector by its `NORM`: l2, l1 or none")
	f.Uint32Var(&s.minDF, "min-df", 0, "ignore terms seen in fewer than `N` documents")
	f.Float64Var(&s.maxDF, "max-df", 0, "ignore terms seen in more than this `SHARE` of the documents")
	f.StringVar(&s.embedding, "embedding", "", "add dense features from the word vectors or encoder called `NAME`")
	s.add(cmd, f, map[string][]string{
		"preset":    {"default", "counts", "tfidf"},
		"tokenizer": {"default", "sklearn", "whitespace", "regex"},
		"stem":      hashing.StemLanguages(),
		"cross":     {"all"},
		"tf":        {"presence", "count", "sublinear"},
		"idf":       {"none", "smooth", "sqrt"},
		"norm":      {"l2", "l1", "none"},
	})
}

// registerLearner adds the flags that only a model needs.
func (s *settingsFlags) registerLearner(cmd *cobra.Command) {
	f := pflag.NewFlagSet("learner", pflag.ContinueOnError)
	f.StringVar(&s.learner, "learner", "", "the `ALGORITHM`: logistic, sgd, svm or naive-bayes")
	f.Float64Var(&s.rate, "learning-rate", 0, "the step `SIZE` of --learner sgd")
	f.Float64Var(&s.l2, "l2", 0, "the L2 `PENALTY` of --learner sgd")
	f.BoolVar(&s.multiLabel, "multi-label", false, "let a document have any number of labels")
	f.Uint32Var(&s.maxLabels, "max-labels", 0, "take at most `N` labels (default 4096)")
	f.Var(sizeFlag(&s.maxBytes, 1<<20, mostModelBytes), "max-bytes", "let the weights grow to at most this `SIZE`")
	f.Lookup("max-bytes").DefValue = "1GiB"
	s.add(cmd, f, map[string][]string{"learner": {"logistic", "sgd", "svm", "naive-bayes"}})
}

func (s *settingsFlags) add(cmd *cobra.Command, f *pflag.FlagSet, choices map[string][]string) {
	if s.flags == nil {
		s.flags = pflag.NewFlagSet("settings", pflag.ContinueOnError)
	}
	s.flags.AddFlagSet(f)
	cmd.Flags().AddFlagSet(f)
	for name, words := range choices {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
}

// hide keeps the flags out of a help page that refers to create for them.
func (s *settingsFlags) hide() {
	s.flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "multi-label" })
}

// changed lists the settings flags that the user gave, each with its dashes.
func (s *settingsFlags) changed() []string {
	var names []string
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, "--"+flag.Name)
		}
	})
	return names
}

// settings returns what the user set. The rest is left to the preset.
func (s *settingsFlags) settings() (*sluicev1.Settings, error) {
	out := &sluicev1.Settings{
		Preset: s.preset, Tokenizer: s.tokenizer, TokenPattern: s.tokenPattern, Stem: s.stem,
		Tf: s.tf, Idf: s.idf, Norm: s.norm, Learner: s.learner, MultiLabel: s.multiLabel, Embedding: s.embedding,

		Bits:                  given(s.flags, "bits", s.bits),
		Signed:                given(s.flags, "signed", s.signed),
		FoldCase:              given(s.flags, "fold-case", s.foldCase),
		Nfkc:                  given(s.flags, "nfkc", s.nfkc),
		FoldAccents:           given(s.flags, "fold-accents", s.foldAccents),
		FoldDisguises:         given(s.flags, "fold-disguises", s.foldDisguises),
		CharNgramsAcrossWords: given(s.flags, "char-ngrams-across-words", s.acrossWords),
		MinDf:                 given(s.flags, "min-df", s.minDF),
		MaxDf:                 given(s.flags, "max-df", s.maxDF),
		LearningRate:          given(s.flags, "learning-rate", s.rate),
		L2:                    given(s.flags, "l2", s.l2),
		MaxLabels:             given(s.flags, "max-labels", s.maxLabels),
		MaxBytes:              given(s.flags, "max-bytes", uint64(s.maxBytes)),
	}
	if s.tokenPattern != "" && s.tokenizer == "" {
		out.Tokenizer = "regex"
	}
	var err error
	if out.Ngrams, err = parseRange("--ngrams", s.ngrams); err != nil {
		return nil, err
	}
	if out.CharNgrams, err = parseRange("--char-ngrams", s.charNgrams); err != nil {
		return nil, err
	}
	switch s.stopWords {
	case "":
	case "english":
		out.StopWords = hashing.EnglishStopWords()
	default:
		if out.StopWords, err = parseFile(s.stopWords, hashing.ParseStopWords); err != nil {
			return nil, fmt.Errorf("--stop-words takes english or a file of words: %w", err)
		}
	}
	if s.lemmas != "" {
		if out.Lemmas, err = parseFile(s.lemmas, hashing.ParseLemmas); err != nil {
			return nil, fmt.Errorf("--lemmas: %w", err)
		}
	}
	for _, pair := range s.crosses {
		if pair == "all" {
			out.CrossAll = true
			continue
		}
		first, second, ok := strings.Cut(pair, ",")
		if !ok {
			return nil, fmt.Errorf("--cross %q: name two fields, as in --cross country,device, or say --cross all", pair)
		}
		out.Crosses = append(out.Crosses, &sluicev1.Cross{First: first, Second: second})
	}
	return out, nil
}

// given returns the flag's value if the user set it, and nil otherwise.
func given[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

func parseFile[T any](path string, parse func(io.Reader) (T, error)) (parsed T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return parsed, err
	}
	defer file.Close()
	return parse(file)
}

func parseRange(flag, text string) (*sluicev1.Range, error) {
	if text == "" {
		return nil, nil
	}
	first, second, ok := strings.Cut(text, "-")
	if !ok {
		second = first
	}
	least, errLeast := strconv.ParseUint(first, 10, 32)
	most, errMost := strconv.ParseUint(second, 10, 32)
	if errLeast != nil || errMost != nil {
		return nil, fmt.Errorf("%s %q: give a length or a range of lengths, such as 2 or 1-3", flag, text)
	}
	return &sluicev1.Range{Min: uint32(least), Max: uint32(most)}, nil
}
