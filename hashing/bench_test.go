package hashing

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/tools/corpus/corpustest"
)

// BenchmarkAppend hashes whole data sets, so that branches cannot be learned by heart.
func BenchmarkAppend(b *testing.B) {
	characters := with(Counts(), func(c *Config) { c.NGrams, c.CharNGrams = Range{}, Range{3, 5} })
	stemmed := with(Default(), func(c *Config) { c.Stem, c.StopWords = "english", EnglishStopWords() })
	for _, bench := range []struct {
		name, set string
		config    Config
	}{
		{"default", "sms", Default()},
		{"default", "imdb", Default()},
		{"default", "news20", Default()},
		{"default", "banking77", Default()},
		{"default", "zh", Default()},
		{"default", "langid", Default()},
		{"counts", "news20", Counts()},
		{"characters", "news20", characters},
		{"stemmed", "news20", stemmed},
	} {
		b.Run(bench.name+"/"+bench.set, func(b *testing.B) {
			examples, f := corpustest.Load(b, bench.set, "train"), featurizer(b, bench.config)
			var s Scratch
			var features []document.Feature
			i, bytes := 0, 0
			for b.Loop() {
				features = f.Append(features[:0], &examples[i].Document, &s)
				bytes += len(examples[i].Text)
				if i++; i == len(examples) {
					i = 0
				}
			}
			b.SetBytes(int64(bytes / b.N))
		})
	}
}

// BenchmarkAppendRows hashes as a model does, a run of rows at a time.
func BenchmarkAppendRows(b *testing.B) {
	plain := with(Default(), func(c *Config) { c.FoldDisguises = false })
	for _, set := range []string{"sms", "imdb", "agnews", "news20", "banking77", "zh", "langid", "events-system"} {
		for name, config := range map[string]Config{"default": Default(), "undisguised": plain} {
			b.Run(name+"/"+set, func(b *testing.B) {
				rows, f := document.BatchOf(corpustest.Load(b, set, "train")...), featurizer(b, config)
				var s Scratch
				var v Vectors
				for b.Loop() {
					for from := 0; from < rows.Len(); from += 64 {
						v.Reset()
						f.AppendRows(&v, rows, from, min(from+64, rows.Len()), &s)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len()), "ns/row")
			})
		}
	}
}

// BenchmarkHostile shows that the rate holds from 400 kB to 4 MB, whatever the text.
func BenchmarkHostile(b *testing.B) {
	everything := with(Default(), func(c *Config) { c.CharNGrams, c.Stem, c.TF = Range{3, 5}, "english", TFCount })
	backtracking := with(Default(), func(c *Config) { c.Tokenizer, c.TokenPattern = TokenizerRegex, `a*b|a` })
	for _, bench := range []struct {
		name   string
		config Config
		piece  func(i int) string
	}{
		{"one word", Default(), func(int) string { return "a" }},
		{"punctuation", Default(), func(int) string { return "a'!" }},
		{"spaced letters", Default(), func(int) string { return "c a l l u s " }},
		{"invalid", Default(), func(int) string { return "\xff" }},
		{"marks", Default(), func(int) string { return "\u0301\u0323" }},
		{"new clusters", Default(), func(i int) string { return string([]rune{0x4E00 + rune(i%20000), 0x300 + rune(i%97)}) }},
		{"expanding", Default(), func(int) string { return "ﷺ" }},
		{"new words", everything, func(i int) string { return strconv.Itoa(i) + "ing " }},
		{"pattern", backtracking, func(int) string { return "a" }},
	} {
		for _, size := range []int{400e3, 4e6} {
			b.Run(fmt.Sprint(bench.name, "/", size), func(b *testing.B) {
				var text strings.Builder
				for i := 0; text.Len() < size; i++ {
					text.WriteString(bench.piece(i))
				}
				f, doc := featurizer(b, bench.config), document.Document{Text: text.String()}
				var s Scratch
				b.SetBytes(int64(size))
				for b.Loop() {
					f.Append(nil, &doc, &s)
				}
			})
		}
	}
}
