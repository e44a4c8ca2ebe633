package hashing

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// reach is the longest token that a pattern is sure to match whole. Each search sees
// only twice as far, because an unbounded one can make finding all matches quadratic.
const reach = 256

// maxInstructions bounds the work that a pattern does for each byte.
const maxInstructions = 400

// A pattern finds the matches of a regular expression in time linear in the text.
type pattern struct {
	first *regexp.Regexp // at the start of the text
	next  *regexp.Regexp // after one character of context, which ^ and \b need
}

func newPattern(expression string) (*pattern, error) {
	var p pattern
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err == nil {
		if program, _ := syntax.Compile(tree.Simplify()); len(program.Inst) > maxInstructions {
			return nil, invalid("the token pattern is too complex; use fewer alternatives or smaller repeat counts")
		}
		p.first, err = regexp.Compile(`(` + expression + `)`)
	}
	if err == nil {
		p.next, err = regexp.Compile(`(?s:.)(` + expression + `)`)
	}
	if err != nil {
		return nil, invalid("the token pattern is not a valid RE2 expression: %v", err)
	}
	return &p, nil
}

// find appends the non-empty matches in a span of buf, which is valid UTF-8.
func (p *pattern) find(words []span, buf []byte, within span) []span {
	text := buf[within.Start:within.End]
	boundary := func(at int) int {
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
		return min(at, len(text))
	}
	for at := 0; at < len(text); {
		re, from := p.first, 0
		if at > 0 {
			_, size := utf8.DecodeLastRune(text[:at])
			re, from = p.next, at-size
		}
		match := re.FindSubmatchIndex(text[from:boundary(at+2*reach)])
		switch {
		case match == nil || from+match[2] >= at+reach:
			at = boundary(at + reach)
		case match[2] == match[3]:
			at = boundary(from + match[3] + 1)
		default:
			at = from + match[3]
			words = append(words, span{Start: within.Start + uint32(from+match[2]), End: within.Start + uint32(at)})
		}
	}
	return words
}
