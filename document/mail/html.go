package mail

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sluice/sluice/document"
)

// addHTML adds the text that a reader would see, and the hosts that it links to.
func (d *decoder) addHTML(page []byte) {
	text := make([]byte, 0, len(page)/2)
	hidden := false
	for z := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			d.addText(text)
			return
		case html.TextToken:
			if !hidden {
				text = append(text, z.Text()...)
			}
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			name, more := z.TagName()
			tag := atom.Lookup(name)
			hidden = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
			if !hidden {
				z.NextIsNotRawText() // or an unclosed <title> would pass all markup off as text
			}
			if breaksWords(tag) {
				text = append(text, '\n')
			}
			for more {
				var key, value []byte
				if key, value, more = z.TagAttr(); string(key) == "href" || string(key) == "src" || string(key) == "action" {
					d.addLinks(string(value))
				} else if string(key) == "alt" {
					text = append(append(append(text, ' '), value...), ' ')
				}
			}
		}
	}
}

// breaksWords is false for inline and unknown tags, which spammers put inside words.
func breaksWords(tag atom.Atom) bool {
	switch tag {
	case 0, atom.A, atom.Abbr, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Mark, atom.S, atom.Small,
		atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Tt, atom.U, atom.Wbr:
		return false
	}
	return true
}

// addLinks adds the host of each URL in text.
func (d *decoder) addLinks(text string) {
	for d.counts[FieldLink] < maxValues {
		var found bool
		if _, text, found = strings.Cut(text, "://"); !found {
			return
		}
		authority := text
		if end := strings.IndexAny(text, "/?#\\\"'<> \t\r\n"); end >= 0 {
			authority = text[:end]
		}
		// In http://bank.example@evil.example the host comes last.
		d.addHost(FieldLink, authority[strings.LastIndexByte(authority, '@')+1:])
	}
}

// addHost adds the host that text starts with, and its parent domains, so that
// ever new subdomains still share a feature.
func (d *decoder) addHost(field, text string) {
	if end := strings.IndexFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`:,;!*()[]<>"`, c) }); end >= 0 {
		text = text[:end]
	}
	host := strings.ToLower(strings.Trim(text, "."))
	d.add(document.Category(field, host))
	if host != "" && strings.Trim(host, ".0123456789") == "" {
		d.add(document.Category(field, "[ip address]"))
		return
	}
	for end, levels := len(host), 0; levels < 3; levels++ {
		if end = strings.LastIndexByte(host[:end], '.'); end < 0 {
			return
		}
		d.add(document.Category(field, host[end+1:]))
	}
}
