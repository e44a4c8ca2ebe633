package hashing

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
)

func tokensOf(f *Featurizer, text string) string {
	var words []string
	for _, token := range f.Tokens(text) {
		words = append(words, token.Text)
	}
	return strings.Join(words, "|")
}

func TestDefaultTokens(t *testing.T) {
	f := featurizer(t, Default())
	for text, want := range map[string]string{
		"":                            "",
		"Hello, WORLD_42!":            "hello|world|42",
		"don't don’t don´t 'tis a''b": "don't|don't|don't|tis|a|b",
		"‘quoted’ l’été":              "quoted|l'été",
		"Straße STRASSE ΟΔΟΣ οδος":    "strasse|strasse|οδοσ|οδοσ",
		"İstanbul Привет":             "istanbul|привет",
		"ＦＲＥＥ 𝐟𝐫𝐞𝐞 ﬁne Acme™":                          "free|free|fine|acme",
		"cafe\u0301 CAFÉ":                              "café|café",
		"vi\u200bag\u00adr\u2060a \ufeffe\u200d\u0301": "viagra|é",
		"हिन्दी भाषा తెలుగు":                           "हिन्दी|भाषा|తెలుగు",
		"我爱Go语言。":                                      "我|爱|go|语|言",
		"ｶﾞイド か\u3099":                                 "ガ|イ|ド|が",
		"\u1112\u1161\u11ab국":                          "한|국",
		"กินข้าว ๑๒":                                   "กิ|น|ข้|า|ว|๑๒",
		"win😀now a\u00a0b":                             "win|now|a|b",
		"bad\xffbytes\xe4\xb8here\x00too":              "bad|bytes|here|too",
	} {
		if got := tokensOf(f, text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTokenSettings(t *testing.T) {
	for _, test := range []struct {
		change     func(*Config)
		text, want string
	}{
		{func(c *Config) { *c = Counts() }, "I don't é_1 é 语言 ﬁ²", "don|é_1|语言|fi²"},
		{func(c *Config) { c.Tokenizer = TokenizerWhitespace }, "C++ is\u3000fun, 语言!", "c++|is|fun,|语言!"},
		{func(c *Config) { c.Tokenizer, c.TokenPattern = TokenizerRegex, `#\pL+|^\w` }, "go #Été now", "g|#été"},
		{func(c *Config) { c.FoldCase = false }, "Apple Été", "Apple|Été"},
		{func(c *Config) { c.NFKC = false }, "Ｆ x²", "ｆ|x²"},
		{func(c *Config) { c.FoldAccents = true }, "Ração Łódź nai\u0308ve हिन्दी が 한", "racao|lodz|naive|हिन्दी|が|한"},
		{func(c *Config) { c.Stem = "english" }, "Running generously", "run|generous"},
		{func(c *Config) { c.Stem = "portuguese" }, "gatos gatas", "gat|gat"},
		{func(c *Config) { c.Stem = "russian" }, "Книгами книги", "книг|книг"},
		{func(c *Config) { c.Stem, c.FoldAccents = "portuguese", true }, "aviões avioes", "avio|avio"},
		{func(c *Config) { c.StopWords = []string{EnglishList, "dog"} }, "The cat is here, dog", "cat"},
		{func(c *Config) { c.StopWords = []string{"ÜBER", "don’t"} }, "über don't go", "go"},
		{func(c *Config) { c.Lemmas = map[string]string{"Better": "Good"} }, "BETTER bet", "good|bet"},
		{func(c *Config) { c.Lemmas, c.Stem = map[string]string{"happier": "happy"}, "english" }, "happier", "happi"},
	} {
		if got := tokensOf(featurizer(t, with(Default(), test.change)), test.text); got != test.want {
			t.Errorf("%q gives %q, want %q", test.text, got, test.want)
		}
	}
}

func TestPatternMatchesLikeRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expression := rapid.SampledFrom([]string{`\b\w\w+\b`, `[^,]+`, `^a|b$|\Bé`, `a*`, `(?m)^(a|b) ?`}).Draw(t, "pattern")
		f := featurizer(t, with(Default(), func(c *Config) { c.Tokenizer, c.TokenPattern = TokenizerRegex, expression }))
		text := strings.Repeat(rapid.StringMatching(`[abé \n]{0,30},`).Draw(t, "text"), 60) + "b"
		want := slices.DeleteFunc(regexp.MustCompile(expression).FindAllString(text, -1), func(s string) bool { return s == "" })
		if got := tokensOf(f, text); got != strings.Join(want, "|") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTerms(t *testing.T) {
	characters := func(from, to int, across bool) Config {
		return with(Default(), func(c *Config) { c.NGrams, c.CharNGrams, c.CharNGramsAcrossWords = Range{}, Range{from, to}, across })
	}
	for _, test := range []struct {
		config     Config
		text, want string
	}{
		{recipe, "?! 👍🏽 ❤️", "?|!|👍|🏽|❤"},
		{recipe, "a很好吃", "a|很|好|吃|<s> a|a 很|很 好|好 吃|吃 </s>|很 好 吃"},
		{recipe, "Приветы", "приветы|приве|при|еты|<s> приветы|приветы </s>"},
		{with(recipe, func(c *Config) { c.NGrams = Range{2, 3} }), "so, wonderful", "<s> so|so wonderful|wonderful </s>|<s> so wonderful|so wonderful </s>"},
		{with(Counts(), func(c *Config) { c.NGrams, c.StopWords = Range{2, 2}, []string{"of"} }), "state of mind", "state mind"},
		{with(Counts(), func(c *Config) { c.CharNGrams = Range{4, 4} }), "cat", "cat| cat|cat "},
		{characters(3, 4, false), "Oi, é", " oi|oi,|i, | é | oi,|oi, "},
		{characters(5, 5, false), "a of cats", " a | of | cats|cats "},
		{characters(2, 2, false), "语言", " 语|语言|言 "},
		{characters(3, 3, true), " ab \n cd", "ab |b c| cd"},
	} {
		var got []string
		for _, term := range featurizer(t, test.config).Terms(&document.Document{Text: test.text}) {
			got = append(got, term.Text)
		}
		if strings.Join(got, "|") != test.want {
			t.Errorf("%q gives %q, want %q", test.text, strings.Join(got, "|"), test.want)
		}
	}
}

func TestOffsetsAreIntoTheOriginal(t *testing.T) {
	const text = "\xff“ＦＲ\u200bＥＥ” the Cafe\u0301s 好"
	f := featurizer(t, with(recipe, func(c *Config) { c.Stem, c.StopWords, c.CharNGrams = "english", []string{"the"}, Range{3, 3} }))
	got := map[string]string{}
	for _, term := range f.Terms(&document.Document{Text: text}) {
		got[term.Text] = text[term.Start:term.End]
	}
	for term, want := range map[string]string{
		"free": "ＦＲ\u200bＥＥ", "café": "Cafe\u0301s", "”": "”", "café 好": "Cafe\u0301s 好", "好 </s>": "好", "és ": "e\u0301s",
	} {
		if got[term] != want {
			t.Errorf("%q is placed at %q, want %q", term, got[term], want)
		}
	}
}

func TestRepeats(t *testing.T) {
	for tf, want := range map[TF]float32{TFPresence: 1, TFCount: 3, TFSublinear: 2.0986123} {
		got := vectorOf(featurizer(t, with(Counts(), func(c *Config) { c.TF = tf })), document.Document{Text: "cat dog cat CAT"})
		if len(got) != 2 || got[0].Value != want || got[1].Value != 1 {
			t.Errorf("%s gives %v, want %v and 1", tf, got, want)
		}
	}
}

func TestWordLists(t *testing.T) {
	words, err := ParseStopWords(strings.NewReader("\ufeff# Portuguese\r\no a\r\n\r\nnão"))
	if !slices.Equal(words, []string{"o", "a", "não"}) || err != nil {
		t.Errorf("got %q, %v", words, err)
	}
	lemmas, err := ParseLemmas(strings.NewReader("better good well\nmice\tmouse\nbetter well\n"))
	if !maps.Equal(lemmas, map[string]string{"better": "good", "mice": "mouse"}) || err != nil {
		t.Errorf("got %q, %v", lemmas, err)
	}
	for text, want := range map[string]string{"a b\nc\n": "line 2 has no lemma", "n\xe3o x": "line 1 is not UTF-8", "#\n": "holds no lemmas"} {
		if _, err := ParseLemmas(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
