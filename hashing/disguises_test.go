package hashing

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
)

func listTerms(f *Featurizer, doc document.Document, kind Kind) (terms []Term) {
	return slices.DeleteFunc(f.Terms(&doc), func(t Term) bool { return t.Kind != kind })
}

func joinTexts(terms []Term) string {
	var texts []string
	for _, t := range terms {
		texts = append(texts, t.Text)
	}
	return strings.Join(texts, " ")
}

// Stored models depend on these readings.
func TestPinnedDisguises(t *testing.T) {
	f := featurizer(t, Default())
	for _, c := range []struct{ text, words, disguise string }{
		{"FR33 c4sh t0 y0u, ca11 0871 for 150p", "free cash to you call 0871 for 150p", "digits for letters"},
		{"c1aim a mob1le 0ffer", "claim a mobile offer", "digits for letters"},
		{"frее саsh, а сору", "free cash a copy", "look-alike letters"},
		{"WIΝ a νan", "win a van", "look-alike letters"},
		{"большая cкидкa на сор", "большая скидка на сор", "look-alike letters"},
		{"μεγάλη πρoσφoρά", "μεγάλη προσφορά", "look-alike letters"},
		{"f r e e   c a s h   t o   w 1 n", "free cash to win", "spaced letters"},
		{"a F.R.E.E p-r-i-z-e", "a free prize", "spaced letters"},
		{"f r e e C a s h", "free cash", "spaced letters"},
		{"c o l l e c t y o u r 2 5 0 p o i n t s ! a s k u s", "collect your 250 points ask us", "spaced letters"},
		{"m e e t z q x w n e a r t h e s t a t i o n", "meet zqxw near the station", "spaced letters"},
		{"a   n o t e b o o k   c o v e r", "a notebook cover", "spaced letters"},
		{"t.h.e.r.e.a.r.e.n.o.g.a.p.s", "therearenogaps", "spaced letters"},
		{"G e w i n n b e n a c h r i c h t i g u n g", "gewinnbenachrichtigung", "spaced letters"},
		{"с к и д к а тут", "скидка тут", "spaced letters"},
		{"ꜰʀᴇᴇ kapı KAPI", "free kapi kapi", ""},
		{"mp3 on python3 at 10am, 2nd x86", "mp3 on python3 at 10am 2nd x86", ""},
		{"u r a star of 1.2.3.4", "u r a star of 1 2 3 4", ""},
		{"а у нас сор и iPhone", "а у нас сор и iphone", ""},
		{"5 μg of α", "5 μg of α", ""},
		{"một người Việt þú", "một người việt þú", ""},
		{"中 文 字 典", "中 文 字 典", ""},
		{"h1n1 mp3" + strings.Repeat(" word", 15), "hini mp3" + strings.Repeat(" word", 15), "digits for letters"},
		{"c o l l e c t y o u r p r i z e, plan a b" + strings.Repeat(" word", 300), "collect your prize plan a b" + strings.Repeat(" word", 300), "spaced letters"},
	} {
		doc := document.Document{Text: c.text}
		disguises := slices.CompactFunc(listTerms(f, doc, KindDisguise), func(a, b Term) bool { return a.Text == b.Text })
		if words, disguise := joinTexts(listTerms(f, doc, KindWord)), joinTexts(disguises); words != c.words || disguise != c.disguise {
			t.Errorf("%q is read as %q with %q, want %q with %q", c.text, words, disguise, c.words, c.disguise)
		}
	}
}

func TestDisguisedWordsKeepTheirPlaces(t *testing.T) {
	f := featurizer(t, with(Default(), func(c *Config) { c.Stem, c.StopWords = "english", []string{"the"} }))
	const text = "é the p r i z e s, th3 w1nn3rs and саsh"
	var got []string
	for _, token := range f.Tokens(text) {
		got = append(got, token.Text+"="+text[token.Start:token.End])
	}
	if want := []string{"é=é", "prize=p r i z e s", "winner=w1nn3rs", "and=and", "cash=саsh"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The bit masks must miss nothing, wherever a word falls among the blocks and pages.
func TestSuspectsMissNoDisguise(t *testing.T) {
	f := featurizer(t, Default())
	parts := rapid.SampledFrom([]string{" ", " ", " ", ".", "'", "a", "B", "3", "1", "0", "2", "4.5.", "é", "о", "ж", "Ꭺ", "𐊠", "中", "’", "f r e ", "c a l l u s n o w ", "с к и ", " plain words in between "})
	rapid.Check(t, func(t *rapid.T) {
		var texts []string
		for _, some := range rapid.SliceOfN(rapid.SliceOfN(parts, 0, 80), 1, 3).Draw(t, "texts") {
			texts = append(texts, strings.Join(some, ""))
			checkDocument(t, f, document.Document{Text: texts[len(texts)-1]}, new(Scratch))
		}
		var quick, slow page
		f.words.scan(&quick, texts...)
		quick.unmask(f.words.table, texts)
		f.words.scan(&slow, texts...)
		for k, text := range texts {
			u := unmasker{page: &slow, table: f.words.table, text: text, k: k}
			u.from, u.to = slow.wordsOf(k)
			var all []uint32
			for _, word := range slow.words[u.from:u.to] {
				all = append(all, word.Start)
			}
			u.readText(all)
		}
		if !slices.Equal(quick.unmasked, slow.unmasked) {
			t.Fatalf("%q: found %v, want %v", texts, quick.unmasked, slow.unmasked)
		}
	})
}

func TestTitlesWeighMore(t *testing.T) {
	f := featurizer(t, Default())
	const body = "Some more words follow on the next line here"
	for text, want := range map[string]float32{
		"Printer jams on startup\n" + body:         3,
		"Printer j a m s on startup\r\n\n" + body:  3,
		"Printer jams on startup " + body:          1,
		"Printer jams on startup\n and " + body:    1,
		"\nPrinter jams on startup\n" + body:       1,
		"Printer jams\n" + body:                    1,
		"Printer of ann@example.org\n" + body:      1,
		"Printer jams on startup\nSo it does, Ann": 1,
	} {
		words := listTerms(f, document.Document{Text: text}, KindWord)
		if first, last := words[0], words[len(words)-1]; first.Value != want*float32(first.Sign) || last.Value != float32(last.Sign) {
			t.Errorf("%q starts with %+v and ends with %+v, want the weights %v and 1", text, first, last, want)
		}
	}
}

func TestSavingAgainKeepsATextsFeatures(t *testing.T) {
	f := featurizer(t, Default())
	pieces := rapid.SampledFrom([]string{"Four words of title", "and some more words after it", "a.org", "很好吃", "é", " ", "\n", "\n", strings.Repeat("x", 236)})
	padding := rapid.StringOf(rapid.SampledFrom([]rune(" \t\r\n\u00a0\u3000")))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")
		changes := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\r\n", "\r"}).Draw(t, "line end"), " ", "\u00a0", "é", "e\u0301")
		saved := strings.NewReplacer("\r", "", "\n", "").Replace(padding.Draw(t, "before")) + changes.Replace(text) + padding.Draw(t, "after")
		if !slices.Equal(vectorOf(f, document.Document{Text: text}), vectorOf(f, document.Document{Text: saved})) {
			t.Fatalf("%q and %q differ", text, saved)
		}
	})
}

func TestOnlyIdentifiersGetCharacters(t *testing.T) {
	f := featurizer(t, Default())
	for text, want := range map[string]bool{
		"example.org": true, "XK29": true, "onaaktdtgokbhagq": true,
		"refund!": false, "example.org is down": false, "很好吃": false, strings.Repeat("a.", 33): false,
	} {
		for _, doc := range []document.Document{{Text: text}, {Fields: []document.Field{document.Text("a", text)}}} {
			if got := len(listTerms(f, doc, KindChars)) > 0; got != want {
				t.Errorf("%+v has characters: %t", doc, got)
			}
		}
	}
}
