package mail

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxOpen bounds the elements that are followed at once.
const maxOpen = 512

// A look is what keeps an element's text from being seen.
type look struct {
	// gone holds for all that is inside the element. The others last until a child sets them anew.
	gone, invisible, tiny, clear bool
}

func (l look) hidesText() bool { return l != look{} }

// with returns the look of a child that has these CSS declarations.
func (l look) with(style string) look {
	var undisplayed, faded, flat, clipped, away bool
	for declaration := range strings.SplitSeq(strings.ToLower(withoutComments(style)), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		if value = strings.TrimSpace(value); value == "inherit" {
			continue
		}
		switch strings.TrimSpace(property) {
		case "display":
			undisplayed = value == "none"
		case "visibility":
			l.invisible = value == "hidden" || value == "collapse"
		case "color":
			l.clear = value == "transparent"
		case "font-size", "font":
			size, unit, sized := fontSize(value)
			relative := unit == "em" || unit == "%"
			l.tiny = sized && (size == 0 || size <= 1 && (unit == "px" || unit == "pt") || relative && l.tiny)
		case "opacity":
			size, _, sized := measure(value)
			faded = sized && size == 0
		case "height", "max-height", "width", "max-width":
			size, _, sized := measure(value)
			flat = flat || sized && size == 0
		case "overflow":
			clipped = value == "hidden"
		case "left", "top", "text-indent", "margin-left":
			size, _, sized := measure(value)
			away = away || sized && size <= -999
		}
	}
	l.gone = l.gone || undisplayed || faded || flat && clipped || away
	return l
}

// fontSize finds the size in a value such as "italic 700 12px/1.5 Arial".
func fontSize(value string) (size float64, unit string, ok bool) {
	for word := range strings.FieldsSeq(value) {
		word, _, _ = strings.Cut(word, "/")
		if size, unit, ok = measure(word); ok && (unit != "" || size == 0) {
			return size, unit, true
		}
	}
	return 0, "", false
}

// measure reads a value such as "12px".
func measure(value string) (size float64, unit string, ok bool) {
	number := strings.TrimRightFunc(value, func(c rune) bool { return c >= 'a' && c <= 'z' || c == '%' })
	size, err := strconv.ParseFloat(number, 64)
	return size, value[len(number):], err == nil
}

func withoutComments(css string) string {
	if !strings.Contains(css, "/*") {
		return css
	}
	var out strings.Builder
	for css != "" {
		before, comment, _ := strings.Cut(css, "/*")
		out.WriteString(before)
		_, css, _ = strings.Cut(comment, "*/")
	}
	return out.String()
}

// A page follows the open elements of some HTML, to know whether its text can be seen.
type page struct {
	open []element
	// rules has the style sheets' declarations for selectors such as .name and #name.
	rules map[string]string
	// holdsTiny says that some element has had a tiny font.
	holdsTiny bool
}

type element struct {
	name string
	tag  atom.Atom
	look
}

func (p *page) look() look {
	if len(p.open) == 0 {
		return look{}
	}
	return p.open[len(p.open)-1].look
}

// addRules reads a style sheet, except its parts for certain screens.
func (p *page) addRules(css string) {
	const longest = 1 << 10 // of one selector's declarations, which are read again for each element
	depth := 0
	for block := range strings.SplitSeq(withoutComments(css), "}") {
		selectors, declarations, _ := strings.Cut(block, "{")
		if depth += strings.Count(block, "{"); depth == 1 {
			for selector := range strings.SplitSeq(selectors, ",") {
				if selector = strings.Trim(selector, " \t\r\n<!-"); len(p.rules[selector])+len(declarations) < longest {
					p.rules[selector] += declarations + ";"
				}
			}
		}
		depth = max(depth-1, 0)
	}
}

// styleOf returns the declarations for the first few names in a class or id attribute.
func (p *page) styleOf(prefix string, a attribute) (style string) {
	if len(p.rules) > 0 {
		names := a.text()
		for name := range strings.FieldsSeq(names[:min(len(names), 100)]) {
			style += p.rules[prefix+name]
		}
	}
	return style
}

// enter opens an element, and returns its look.
func (p *page) enter(name string, tag atom.Atom, style string) look {
	p.closeImplied(tag)
	l := p.look()
	if style != "" {
		l = l.with(style)
		p.holdsTiny = p.holdsTiny || l.tiny
	}
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Source, atom.Wbr:
	default:
		if len(p.open) < maxOpen {
			p.open = append(p.open, element{name, tag, l})
		}
	}
	return l
}

// leave closes an element and all inside it, and returns its look.
func (p *page) leave(name string) look {
	for i, e := range slices.Backward(p.open) {
		if e.name == name {
			p.open = p.open[:i]
			return e.look
		}
	}
	return p.look()
}

// closeImplied ends the paragraph, item, cell or row that needs no end tag before this start tag.
func (p *page) closeImplied(tag atom.Atom) {
	var ends []atom.Atom
	switch tag {
	case atom.Li, atom.Dd, atom.Dt:
		ends = []atom.Atom{atom.P, atom.Li, atom.Dd, atom.Dt}
	case atom.Td, atom.Th:
		ends = []atom.Atom{atom.P, atom.Td, atom.Th}
	case atom.Tr:
		ends = []atom.Atom{atom.P, atom.Td, atom.Th, atom.Tr}
	case atom.P, atom.Div, atom.Table, atom.Ul, atom.Ol, atom.Hr, atom.Blockquote, atom.Center, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4:
		ends = []atom.Atom{atom.P}
	default:
		return
	}
	for i, e := range slices.Backward(p.open) {
		if slices.Contains(ends, e.tag) {
			p.open = p.open[:i]
		} else if breaksWords(e.tag) {
			return
		}
	}
}
