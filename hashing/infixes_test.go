package hashing

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
)

func infixesOf(t *testing.T, c Config, text string) (infixes []Term) {
	return slices.DeleteFunc(featurizer(t, c).Terms(&document.Document{Text: text}), func(term Term) bool { return term.Kind != KindInfix })
}

func TestOnlyShortProseThatIsNotEnglishHasInfixes(t *testing.T) {
	const indonesian = "kartu saya belum sampai sejak minggu lalu "
	for text, want := range map[string]bool{
		indonesian:                     true,
		"Kortti ei ole vielä tullut":   true,
		"Kartım gelmedi, lütfen":       true,
		"Карта не пришла":              true,
		"என் அட்டை வரவில்லை":           true,
		strings.Repeat(indonesian, 9):  true,
		strings.Repeat(indonesian, 10): false,
		"Die Karte war im Briefkasten, aber was mache ich jetzt mit der alten Geheimzahl": true,

		"Replacement card never arrived at the branch office": false,
		"cancel subscription…":                                false,
		"INFO worker 17 closed socket 10.2.0.4 port 8080":     false,
		"我的卡还没有到 please 帮忙查一下":                                false,
		"ä" + strings.Repeat("x", infixBytes):                 false,
		"?!":                                                  false,
	} {
		if got := len(infixesOf(t, Default(), text)) > 0; got != want {
			t.Errorf("%.60q has infixes: %v", text, got)
		}
	}
	for name, change := range map[string]func(*Config){
		"character n-grams":  func(c *Config) { c.CharNGrams = Range{3, 5} },
		"English stop words": func(c *Config) { c.StopWords = []string{"the"} },
		"English stems":      func(c *Config) { c.Stem = "english" },
	} {
		if len(infixesOf(t, with(Default(), change), indonesian)) > 0 {
			t.Errorf("there are infixes with %s", name)
		}
	}
}

func TestACompoundSharesInfixesWithItsParts(t *testing.T) {
	const text = "Se on Pesäpallo, ei pallo"
	var got []string
	hashes := map[string]uint64{}
	for _, term := range infixesOf(t, Default(), text+" ollenkaan")[:8] {
		got = append(got, term.Text+" "+text[term.Start:term.End])
		if earlier, ok := hashes[term.Text]; ok && earlier != term.Hash {
			t.Errorf("%q has two hashes", term.Text)
		}
		hashes[term.Text] = term.Hash
	}
	want := []string{"pesä Pesäpallo", "esäp Pesäpallo", "säpa Pesäpallo", "äpal Pesäpallo", "pall Pesäpallo", "allo Pesäpallo", "pall pallo", "allo pallo"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if want := place(avalanche('p'<<48|'e'<<32|'s'<<16|'ä'), space(0).salt(14)); hashes["pesä"] != want {
		t.Errorf("pesä has the hash %x, and by the definition %x", hashes["pesä"], want)
	}
}

func TestEveryEnglishWordHasAPlaceOfItsOwn(t *testing.T) {
	for _, word := range englishWords {
		if !englishSet.has(hashString(word)) {
			t.Errorf("%q has lost its place", word)
		}
	}
}

// An infix does not say that it ends its word, and endings tell close languages apart.
func TestAShortInflectedTextKeepsItsSuffixes(t *testing.T) {
	const text = "Карта не пришла"
	var got []string
	for _, term := range featurizer(t, Default()).Terms(&document.Document{Text: text}) {
		if term.Kind == KindSuffix {
			got = append(got, term.Text+" "+text[term.Start:term.End])
		}
	}
	if !slices.Equal(got, []string{"рта Карта", "шла пришла"}) {
		t.Errorf("got %q", got)
	}
}
