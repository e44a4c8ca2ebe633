package mail

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markup cuts HTML into text and tags as html.Tokenizer does, against which it is tested.
// That copies every name and value, which was half the cost of decoding mail. Scripts, style
// sheets and the meaning of character references are still left to package html.
type markup struct {
	rest string
	// lastTag is the source from the last tag on.
	lastTag string

	// The last token has a text, or else a lower-case name and attributes.
	text       string
	name       string
	tag        atom.Atom
	attributes []attribute
	lowered    []byte
}

// An attribute is as it was written. A name may come twice.
type attribute struct{ name, value string }

// The classes of bytes in a tag.
const (
	space = 1 << iota
	endsValue
	endsName
	endsKey
)

var classes = func() (c [256]uint8) {
	for _, b := range " \n\t\f" {
		c[b] = space | endsValue | endsName | endsKey
	}
	c['>'], c['/'], c['='] = endsValue|endsName|endsKey, endsName|endsKey, endsKey
	return c
}()

func (m *markup) reset(source string) {
	m.rest = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
}

// next returns TextToken, StartTagToken, EndTagToken or, at the end, ErrorToken.
func (m *markup) next() html.TokenType {
	for m.rest != "" {
		s := m.rest
		switch end := textEnd(s); {
		case end > 0:
			m.text, m.rest = html.UnescapeString(s[:end]), s[end:]
			return html.TextToken
		case isLetter(s[1]):
			return m.readTag(1, html.StartTagToken)
		case s == "</":
			m.text, m.rest = s, ""
			return html.TextToken
		case s[1] == '/' && isLetter(s[2]):
			return m.readTag(2, html.EndTagToken)
		case strings.HasPrefix(s, "<!--"):
			m.rest = afterComment(s)
		default:
			_, m.rest, _ = strings.Cut(s, ">")
		}
	}
	return html.ErrorToken
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// textEnd returns where the first tag, comment or declaration starts.
func textEnd(s string) int {
	for at := 0; ; at++ {
		if s[at] != '<' {
			i := strings.IndexByte(s[at:], '<')
			if at += i; i < 0 {
				return len(s)
			}
		}
		if at+1 == len(s) {
			return len(s)
		}
		if c := s[at+1]; isLetter(c) || c == '/' || c == '!' || c == '?' {
			return at
		}
	}
}

func afterComment(s string) string {
	for at := len("<!--"); ; {
		i := strings.IndexByte(s[at:], '>')
		if i < 0 {
			return ""
		}
		// In <!--> the dashes that open the comment also close it.
		if at += i + 1; strings.HasSuffix(s[:at], "-->") || strings.HasSuffix(s[len("<!--"):at], "--!>") {
			return s[at:]
		}
	}
}

func until(s string, at int, class uint8) int {
	for at < len(s) && classes[s[at]]&class == 0 {
		at++
	}
	return at
}

func afterSpace(s string, at int) int {
	for at < len(s) && classes[s[at]]&space != 0 {
		at++
	}
	return at
}

// readTag reads the tag whose name starts at start. One that is never closed ends the page.
func (m *markup) readTag(start int, kind html.TokenType) html.TokenType {
	s := m.rest
	at := until(s, start, endsName)
	m.lastTag, m.attributes = s, m.attributes[:0]
	if m.tag = m.lookUp(s[start:at]); m.tag != 0 {
		m.name = m.tag.String()
	} else {
		m.name = string(m.lowered)
	}
	for at = afterSpace(s, at); at < len(s); at = afterSpace(s, at) {
		switch s[at] {
		case '>':
			m.rest = s[at+1:]
			return kind
		case '/':
			at++
			continue
		}
		end := until(s, at+1, endsKey)
		a := attribute{name: s[at:end]}
		if at = afterSpace(s, end); at < len(s) && s[at] == '=' {
			a.value, at = readValue(s, afterSpace(s, at+1))
		}
		if kind == html.StartTagToken {
			m.attributes = append(m.attributes, a)
		}
	}
	m.rest = ""
	return html.ErrorToken
}

func readValue(s string, at int) (value string, end int) {
	if at == len(s) || s[at] != '"' && s[at] != '\'' {
		end = until(s, at, endsValue)
		return s[at:end], end
	}
	n := strings.IndexByte(s[at+1:], s[at])
	if n < 0 {
		return "", len(s)
	}
	return s[at+1:][:n], at + n + 2
}

// lookUp returns the atom of a name in any case, or 0.
func (m *markup) lookUp(name string) atom.Atom {
	m.lowered = append(m.lowered[:0], name...)
	for i, c := range m.lowered {
		if c-'A' < 26 {
			m.lowered[i] = c | 0x20
		}
	}
	return atom.Lookup(m.lowered)
}

// code returns what follows the start tag of a script or style sheet, and passes over it.
func (m *markup) code() string {
	z := html.NewTokenizer(strings.NewReader(m.lastTag))
	if z.Next() != html.StartTagToken || z.Next() != html.TextToken {
		return ""
	}
	m.rest = m.rest[len(z.Raw()):]
	return string(z.Text())
}

// text undoes the value's character references. Unlike in text, a name must be whole and,
// without its semicolon, not come before "=", so that a URL keeps its "&copy=1".
func (a attribute) text() string {
	rest := strings.ReplaceAll(a.value, "\x00", "\ufffd")
	if !strings.Contains(rest, "&") {
		return rest
	}
	var out strings.Builder
	out.Grow(len(rest))
	for {
		at := strings.IndexByte(rest, '&')
		if at < 0 {
			return out.String() + rest
		}
		end, numeric := at+1, strings.HasPrefix(rest[at:], "&#")
		if numeric {
			end++
		}
		for end < len(rest) && (isLetter(rest[end]) || rest[end]-'0' < 10) {
			end++
		}
		longest := 1 // in characters, of what a whole name stands for
		if strings.HasPrefix(rest[end:], ";") {
			end, longest = end+1, 2
		}
		reference := rest[at:end]
		if numeric || longest == 2 || !strings.HasPrefix(rest[end:], "=") {
			if plain := html.UnescapeString(reference); numeric || utf8.RuneCountInString(plain) <= longest {
				reference = plain
			}
		}
		out.WriteString(rest[:at])
		out.WriteString(reference)
		rest = rest[end:]
	}
}
