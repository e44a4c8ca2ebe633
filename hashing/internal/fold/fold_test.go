package fold

import (
	"strings"
	"testing"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

var standard = Rules{Case: true, NFKC: true, Tidy: true, Layout: Segmented}

// If this fails after an upgrade of Go or x/text, Unicode has changed a property of
// an old character. Keep that character's old treatment in rules.go: saved models need it.
func TestEveryCharacterFoldsAsPinned(t *testing.T) {
	for rules, want := range map[Rules]uint64{
		standard:                              0xd81a5f9f88e29f43,
		{Accents: true, Layout: Alphanumeric}: 0x25a96297c5ca8ba1,
	} {
		digest := xxhash.New()
		for r := range unicode.MaxRune + 1 {
			if r >= 0x40000 && r>>12 != 0xE0 { // unassigned or private
				continue
			}
			_, _ = digest.WriteString(rules.cluster(string(r)))
			if rules.joins(r) {
				_, _ = digest.WriteString("+" + rules.cluster("a\u0323"+string(r)))
			}
		}
		if got := digest.Sum64(); got != want {
			t.Errorf("%+v: the digest is %#x with Unicode %s, want %#x", rules, got, unicode.Version, want)
		}
	}
}

var texts = rapid.OneOf(
	rapid.StringOf(rapid.RuneFrom([]rune("aE =\u0301\u0323\u0338\u200bか\u3099ｶﾞ한하கொกํา…ﷺ😀\U000105D2"), unicode.Latin, unicode.Mn, unicode.Hangul)),
	rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
)

func TestTableEqualsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules, text := standard, texts.Draw(t, "text")
		rules.Case = false // which leaves ASCII capitals alone, as the table does
		rules.NFKC, rules.Accents = rapid.Bool().Draw(t, "nfkc"), rapid.Bool().Draw(t, "accents")
		rules.Layout = Layout(rapid.IntRange(0, 2).Draw(t, "layout"))
		table := For(rules)
		plain := strings.Repeat("a", rapid.OneOf(rapid.IntRange(0, 70), rapid.IntRange(2030, 2100)).Draw(t, "plain"))
		text = text + plain + text
		var want strings.Builder
		var wantOrigins []Span
		for start := 0; start < len(text); {
			end := table.clusterEnd(text, start)
			for want.WriteString(rules.cluster(text[start:end])); len(wantOrigins) < want.Len(); {
				wantOrigins = append(wantOrigins, Span{uint32(start), uint32(end)})
			}
			start = end
		}
		if got := string(table.Append(nil, text)); got != want.String() {
			t.Fatalf("%+q gives %+q, want %+q", text, got, want.String())
		}
		var origins Origins
		origins.Find(table, text)
		for i := range 2 * len(wantOrigins) {
			at := i // in order, and then in jumps
			if i >= len(wantOrigins) {
				at = i * 7919 % len(wantOrigins)
			}
			if got := origins.Of(uint32(at)); got != wantOrigins[at] {
				t.Fatalf("byte %d of %+q comes from %v, want %v", at, text, got, wantOrigins[at])
			}
		}
	})
}

func TestClustersNormaliseLikeTheWholeText(t *testing.T) {
	table := For(Rules{NFKC: true})
	runes := rapid.RuneFrom([]rune("aeE=\u0301\u0323\u0338か\u3099ｶﾞ한하கொேাকกํา"), unicode.Latin, unicode.Greek, unicode.Devanagari)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(runes, 0, maxCluster, -1).Filter(func(s string) bool {
			return !strings.ContainsFunc(s, func(r rune) bool { return !Known(r) })
		}).Draw(t, "text")
		if got, want := string(table.Append(nil, text)), norm.NFKC.String(text); got != want {
			t.Fatalf("%+q gives %+q, want %+q", text, got, want)
		}
	})
}
