package mail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"pgregory.net/rapid"
)

func isCode(tag atom.Atom) bool { return tag == atom.Script || tag == atom.Style }

func libraryTokens(source string) (tokens []string) {
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		switch t := z.Token(); t.Type {
		case html.TextToken:
			tokens = append(tokens, "text "+t.Data)
		case html.EndTagToken:
			tokens = append(tokens, "end "+t.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			tokens = append(tokens, "start "+t.Data)
			for _, a := range t.Attr {
				tokens = append(tokens, fmt.Sprintf("%s=%s", a.Key, a.Val))
			}
			if t.Type != html.StartTagToken || !isCode(t.DataAtom) {
				z.NextIsNotRawText()
			}
		}
	}
	return tokens
}

func ownTokens(source string) (tokens []string) {
	var m markup
	spell := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "\x00", "\ufffd") }
	for m.reset(source); ; {
		switch m.next() {
		case html.TextToken:
			tokens = append(tokens, "text "+m.text)
		case html.EndTagToken:
			tokens = append(tokens, "end "+spell(m.name))
		case html.StartTagToken:
			tokens = append(tokens, "start "+spell(m.name))
			seen := map[string]bool{}
			for _, a := range m.attributes {
				if name := spell(a.name); !seen[name] {
					seen[name], tokens = true, append(tokens, name+"="+a.text())
				}
			}
			if isCode(m.tag) {
				if code := m.code(); code != "" {
					tokens = append(tokens, "text "+code)
				}
			}
		default:
			return tokens
		}
	}
}

func TestMarkupIsCutAsPackageHTMLCutsIt(t *testing.T) {
	pieces := []string{
		"<", "</", ">", ">", ">", "/", "/>", "<!", "<?", "<!--", "-->", "--!>", "-", "!", "<!DOCTYPE", "<![CDATA[", "=", "=", `"`, "'", " ", " ", "\n", "\r", "\r\n", "\t", "\f", "\x00",
		"<a ", "<a href=", `<IMG alt="`, `">`, "<P", "</p", "<x-y", "<title>", "<script", "<script>", "</script>", "<STYLE>", "</style", "href", "HREF", "a", "x", "é", "1",
		"&", "&#", "&#x", "65", ";", "&amp", "&amp;", "&copy", "&not", "in;", "&fjlig;", "&semi;", "&nGt;",
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 4, 30).Draw(t, "pieces"), "")
			if got, want := ownTokens(source), libraryTokens(source); !slices.Equal(got, want) {
				t.Fatalf("%q gives\n%q, want\n%q", source, got, want)
			}
		}
	})
}
