package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"iter"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"

	"github.com/sluice/sluice/internal/input/reading"
)

// A scanner walks the elements of an XML document, and allocates nothing for most of them.
// Names come without their prefix. Its strings are views of the document.
type scanner struct {
	lexer *xml.Lexer
	// name and attributes are those of the element that began last.
	name       string
	attributes [][2]string
	open       []string
	void       bool   // the last of open has no end tag
	piece      string // of text, if that is what step met
	err        error
}

func newScanner(document []byte) *scanner {
	return &scanner{lexer: xml.NewLexer(parse.NewInputBytes(document))}
}

// children stops at each child of the present element that has the name, or at all for "".
// What the loop's body does not read of a child is passed over.
func (x *scanner) children(name string) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		for depth := len(x.open); x.child(depth); {
			if (name == "" || x.name == name) && !yield(struct{}{}) {
				return
			}
		}
	}
}

func (x *scanner) child(depth int) bool {
	for len(x.open) >= depth {
		before := len(x.open)
		if !x.step() {
			break
		}
		if before == depth && len(x.open) > depth {
			return true
		}
		if before == depth && depth > 0 && strings.TrimSpace(x.piece) != "" {
			x.err = fmt.Errorf("%s stands between elements", reading.Quoted(x.piece))
		}
	}
	return false
}

// text reads the present element to its end.
func (x *scanner) text() (text string) {
	var joined []byte
	for depth := len(x.open); len(x.open) >= depth && x.step(); {
		if text == "" {
			text = x.piece
		} else {
			joined = append(joined, x.piece...)
		}
	}
	return text + string(joined)
}

// attribute returns a value as it is written, or "".
func (x *scanner) attribute(name string) string {
	for _, a := range x.attributes {
		if a[0] == name {
			return a[1]
		}
	}
	return ""
}

// step reads one tag or one piece of text. It returns false at the end, or after an error.
func (x *scanner) step() bool {
	if x.piece = ""; x.void {
		x.open, x.void = x.open[:len(x.open)-1], false
		return true
	}
	for x.err == nil {
		token, _ := x.lexer.Next()
		text := x.lexer.Text()
		switch token {
		case xml.StartTagToken:
			x.name, x.attributes = local(text), x.attributes[:0]
			x.open = append(x.open, x.name)
		case xml.AttributeToken:
			if quoted := x.lexer.AttrVal(); len(quoted) >= 2 {
				x.attributes = append(x.attributes, [2]string{local(text), reading.View(quoted[1 : len(quoted)-1])})
			}
		case xml.StartTagCloseToken, xml.StartTagCloseVoidToken:
			x.void = token == xml.StartTagCloseVoidToken && len(x.open) > 0
			return true
		case xml.EndTagToken:
			if last := len(x.open) - 1; last >= 0 && x.open[last] == local(text) {
				x.open = x.open[:last]
				return true
			}
			x.err = fmt.Errorf("the element %s ends out of turn", reading.Quoted(string(text)))
		case xml.TextToken:
			x.piece = unescape(reading.View(text))
			return true
		case xml.CDATAToken:
			x.piece = reading.View(text)
			return true
		case xml.ErrorToken:
			if !errors.Is(x.lexer.Err(), io.EOF) {
				x.err = errors.New("it is not XML in UTF-8")
			} else if len(x.open) > 0 {
				x.err = io.ErrUnexpectedEOF
			}
			return false
		}
	}
	return false
}

func local(name []byte) string {
	return reading.View(name[bytes.LastIndexByte(name, ':')+1:])
}

// unescape reads references and line ends as XML has them.
func unescape(text string) string {
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return html.UnescapeString(text)
}
