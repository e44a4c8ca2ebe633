package hashing

import (
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/corpus/corpustest"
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
