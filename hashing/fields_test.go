package hashing

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
)

func dot(a, b []document.Feature) (sum float64) {
	for _, x := range a {
		for _, y := range b {
			if x.Bucket == y.Bucket {
				sum += float64(x.Value * y.Value)
			}
		}
	}
	return sum
}

func fieldsOf(f *Featurizer, fields ...document.Field) []document.Feature {
	return vectorOf(f, document.Document{Fields: fields})
}

func numberedWords(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "w%d ", i)
	}
	return text.String()
}

func TestFieldsHaveTheirOwnSpaces(t *testing.T) {
	f := featurizer(t, Default())
	vectors := [][]document.Feature{
		vectorOf(f, document.Document{Text: "503"}),
		fieldsOf(f, document.Text("", "503")),
		fieldsOf(f, document.Text("a", "503")),
		fieldsOf(f, document.Category("a", "503")),
		fieldsOf(f, document.Category("b", "503")),
		fieldsOf(f, document.Number("a", 503)),
		fieldsOf(f, document.Number("b", 503)),
	}
	for i, a := range vectors {
		for j, b := range vectors {
			if (dot(a, b) != 0) != (i == j) {
				t.Errorf("vectors %d and %d have the product %v", i, j, dot(a, b))
			}
		}
	}
}

func TestNearNumbersAreAlikeOnAnyScale(t *testing.T) {
	f := featurizer(t, Default())
	cosine := func(x, y float64) float64 {
		a, b := fieldsOf(f, document.Number("n", x)), fieldsOf(f, document.Number("n", y))
		return dot(a, b) / math.Sqrt(dot(a, a)*dot(b, b))
	}
	for _, x := range []float64{1e-200, 0.003, 0.99999, -40, 1e15, 1e300} {
		last := 1.0
		for _, ratio := range []float64{1.0001, 1.05, 1.5, 5, 1000, -1} {
			got := cosine(x, x*ratio)
			if got >= last || ratio == 1.0001 && got < 0.99 {
				t.Errorf("%v and %v times that have the cosine %v, after %v", x, ratio, got, last)
			}
			last = got
		}
	}
	if cosine(0, math.Copysign(0, -1)) != 1 || cosine(0, math.SmallestNonzeroFloat64) != 0 {
		t.Error("zero must be one value, and apart from all others")
	}
}

func TestShortFieldsDoNotDrown(t *testing.T) {
	f := featurizer(t, recipe)
	share := func(categories int) float64 {
		doc := document.Document{Text: numberedWords(0, 1000)}
		body := squaredLength(vectorOf(f, doc))
		for i := range categories {
			doc.Fields = append(doc.Fields, document.Category(fmt.Sprint(i), "x"))
		}
		return squaredLength(vectorOf(f, doc))/body - 1
	}
	if one, many := share(1), share(200); math.Abs(one-0.1) > 0.001 || math.Abs(many-1) > 0.001 {
		t.Errorf("beside a long text, one category weighs %v of it and many weigh %v; want 0.1 and 1", one, many)
	}
}

func TestCrosses(t *testing.T) {
	f := featurizer(t, with(Counts(), func(c *Config) { c.Crosses = []Cross{{"a", "b"}} }))
	pair := func(a, b string) []document.Feature {
		return fieldsOf(f, document.Category("a", a), document.Text("b", b))
	}
	if same, half, swapped := dot(pair("xx", "yy"), pair("xx", "yy")), dot(pair("xx", "yy"), pair("xx", "zz")), dot(pair("xx", "yy"), pair("yy", "xx")); same != 3 || half != 1 || swapped != 0 {
		t.Errorf("got the products %v, %v and %v; want 3, 1 and 0", same, half, swapped)
	}
	long := numberedWords(0, 5000)
	if total := len(fieldsOf(f, document.Text("a", long), document.Text("b", long))); total > 10000+crossValues*crossValues {
		t.Errorf("crossing two long texts gave %v features", total)
	}
}

// A field's name seeds its hashes, so many names sample many hash functions.
func TestSignMakesProductsUnbiased(t *testing.T) {
	const seeds, shared = 2000, 10
	a, b := numberedWords(0, 30), numberedWords(30-shared, 60-shared)
	moments := func(bits int, signed bool) (mean, variance float64) {
		f := featurizer(t, with(Counts(), func(c *Config) { c.Bits, c.Signed = bits, signed }))
		for seed := range seeds {
			name := fmt.Sprint(seed)
			product := dot(fieldsOf(f, document.Text(name, a)), fieldsOf(f, document.Text(name, b)))
			mean, variance = mean+product/seeds, variance+product*product/seeds
		}
		return mean, variance - mean*mean
	}
	for _, bits := range []int{4, 6, 8} {
		buckets := float64(int(1) << bits)
		want := (30*30 + shared*shared - 2*shared) / buckets
		if mean, variance := moments(bits, true); math.Abs(mean-shared) > 4*math.Sqrt(want/seeds) || math.Abs(variance/want-1) > 0.15 {
			t.Errorf("%d bits: mean %v and variance %v, want %v and %v", bits, mean, variance, shared, want)
		}
		if mean, _ := moments(bits, false); math.Abs((mean-shared)/((30*30-shared)/buckets)-1) > 0.1 {
			t.Errorf("%d bits without the sign: mean %v, want a bias of %v", bits, mean, (30*30-shared)/buckets)
		}
	}
}
