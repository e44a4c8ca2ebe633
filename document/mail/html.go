package mail

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sluice/sluice/document"
)

// addHTML adds the text that a reader would see, and the hosts that it links to.
// Of hidden text, it adds only that there is some.
func (d *decoder) addHTML(source []byte) {
	text := d.visible[:0]
	p := page{rules: map[string]string{}, open: make([]element, 0, 32)}
	m := markup{attributes: make([]attribute, 0, 16)}
	for m.reset(string(source)); ; {
		var l look
		var a attributes
		kind := m.next()
		switch kind {
		case html.TextToken:
			switch {
			case !p.look().hidesText():
				text = append(text, m.text...)
			case strings.ContainsFunc(m.text, unicode.IsLetter):
				d.add(document.Category(FieldStructure, "hidden text"))
			case !p.look().gone:
				text = append(text, ' ')
			}
			continue
		case html.EndTagToken:
			l = p.leave(m.name)
		case html.StartTagToken:
			p.readAttributes(&a, &m)
			l = p.enter(m.name, m.tag, a.style)
			// No other element holds raw text, or an unclosed <title> would pass all markup off as text.
			switch m.tag {
			case atom.Style:
				p.addRules(m.code())
			case atom.Script:
				m.code()
			}
		default:
			d.addText(text)
			d.visible = text
			return
		}
		if l.gone {
			continue
		}
		if breaksWords(m.tag) {
			text = append(text, '\n')
		}
		if a.hasAlt {
			text = append(append(append(text, ' '), a.alt...), ' ')
		}
		for _, link := range a.links[:a.linkCount] {
			d.addLinks(link)
		}
	}
}

// attributes are what matters of a start tag's.
type attributes struct {
	style, alt string
	hasAlt     bool
	links      [3]string
	linkCount  int
}

var readAttributes = [...]atom.Atom{atom.Href, atom.Src, atom.Action, atom.Alt, atom.Hidden, atom.Class, atom.Id, atom.Size, atom.Style}

func (p *page) readAttributes(a *attributes, m *markup) {
	var preset, size, ofClass, ofID, inline string
	var seen [len(readAttributes)]bool // the first of a name counts
	for _, written := range m.attributes {
		name := m.lookUp(written.name)
		i := slices.Index(readAttributes[:], name)
		if i < 0 || seen[i] {
			continue
		}
		switch seen[i] = true; name {
		case atom.Href, atom.Src, atom.Action:
			a.links[a.linkCount] = written.text()
			a.linkCount++
		case atom.Alt:
			a.alt, a.hasAlt = written.text(), true
		case atom.Hidden:
			preset = "display:none;"
		case atom.Class:
			ofClass = p.styleOf(".", written)
		case atom.Id:
			ofID = p.styleOf("#", written)
		case atom.Size: // of a <font>, which undoes a tiny one around it
			if p.holdsTiny {
				size = "font-size:medium;"
			}
		case atom.Style:
			inline = written.text()
		}
	}
	a.style = preset + size + ofClass + ofID + inline // the last one wins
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
	for len(*d.valuesOf(FieldLink)) < maxValues {
		var found bool
		if _, text, found = strings.Cut(text, "://"); !found {
			return
		}
		authority := text
		if end := strings.IndexFunc(text, endsAuthority); end >= 0 {
			authority = text[:end]
		}
		// In http://bank.example@evil.example the host comes last.
		d.addHost(FieldLink, authority[strings.LastIndexByte(authority, '@')+1:])
	}
}

// addHost adds the host that text starts with, and its parent domains, so that
// ever new subdomains still share a feature.
func (d *decoder) addHost(field, text string) {
	if end := strings.IndexFunc(text, endsHost); end >= 0 {
		text = text[:end]
	}
	host := strings.ToLower(strings.Trim(text, "."))
	d.add(document.Category(field, host))
	if host != "" && !strings.ContainsFunc(host, func(c rune) bool { return c != '.' && (c < '0' || c > '9') }) {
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

func endsAuthority(c rune) bool {
	switch c {
	case '/', '?', '#', '\\', '"', '\'', '<', '>', ' ', '\t', '\r', '\n':
		return true
	}
	return false
}

func endsHost(c rune) bool {
	switch c {
	case ':', ',', ';', '!', '*', '(', ')', '[', ']', '<', '>', '"':
		return true
	}
	return c <= ' '
}
