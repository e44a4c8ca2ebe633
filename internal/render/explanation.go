package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/document"
)

// byTerm adds up each term's occurrences, strongest first. A word's weight is
// shared among its occurrences, so the deciding word may be weak in each.
func byTerm(occurrences []document.Contribution) []document.Contribution {
	terms := make([]document.Contribution, 0, len(occurrences))
	places := make(map[[2]string]int, len(occurrences))
	for _, c := range occurrences {
		key := [2]string{c.Field, strings.ToLower(c.Term)}
		if at, seen := places[key]; seen {
			terms[at].Value += c.Value
		} else {
			places[key], terms = len(terms), append(terms, c)
		}
	}
	slices.SortStableFunc(terms, func(a, b document.Contribution) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	return terms
}

// deciding returns the few terms that did most for and against an answer.
func deciding(e *document.Explanation) (inFavour, against []document.Contribution) {
	if e == nil || len(e.Contributions) == 0 {
		return nil, nil
	}
	const most, weakest = 6, 0.15
	terms := byTerm(e.Contributions)
	floor := weakest * math.Abs(terms[0].Value)
	for _, c := range terms {
		if c.Value >= floor && len(inFavour) < most {
			inFavour = append(inFavour, c)
		} else if c.Value <= -floor && len(against) < most/2 {
			against = append(against, c)
		}
	}
	return inFavour, against
}

func listTerms(terms []document.Contribution) string {
	parts := make([]string, len(terms))
	for i, c := range terms {
		parts[i] = fmt.Sprintf("%s (%+.2f)", Excerpt(c.Term, widestCell), c.Value)
		if c.Field != "" {
			parts[i] = Safe(c.Field) + ": " + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

// A mark surrounds a stretch of text.
type mark struct{ open, close string }

func marks(colour bool) (inFavour, against *mark) {
	if colour {
		return &mark{"\x1b[1;4;32m", "\x1b[0m"}, &mark{"\x1b[31m", "\x1b[0m"}
	}
	return &mark{"[", "]"}, &mark{"{", "}"}
}

// markAll marks each byte of the text where one of terms occurs.
func markAll(marked []*mark, e *document.Explanation, terms []document.Contribution, m *mark) {
	for _, term := range terms {
		for _, c := range e.Contributions {
			if term.Field == "" && c.Field == "" && strings.EqualFold(c.Term, term.Term) {
				for i := c.Start; i < min(c.End, len(marked)); i++ {
					marked[i] = m
				}
			}
		}
	}
}

// appendExplanation appends the text with the deciding words marked, and lists them.
func appendExplanation(dst []byte, doc *document.Document, e *document.Explanation, colour bool) []byte {
	inFavour, against := deciding(e)
	markFor, markAgainst := marks(colour)
	marked := make([]*mark, len(doc.Text))
	markAll(marked, e, against, markAgainst)
	markAll(marked, e, inFavour, markFor)
	dst = append(dst, indent...)
	if doc.Text == "" {
		dst = AppendGist(dst, doc, 2*longestGap)
	}
	for start, end := 0, 0; start < len(marked); start = end {
		for end < len(marked) && marked[end] == marked[start] {
			end++
		}
		stretch := flatten(doc.Text[start:end])
		if m := marked[start]; m != nil {
			dst = append(AppendSafe(append(dst, m.open...), stretch), m.close...)
		} else {
			dst = AppendSafe(dst, shorten(stretch))
		}
	}
	dst = append(dst, '\n')
	if len(inFavour) > 0 {
		dst = fmt.Appendf(dst, "%s%sfor%s      %s\n", indent, markFor.open, markFor.close, listTerms(inFavour))
	}
	if len(against) > 0 {
		dst = fmt.Appendf(dst, "%s%sagainst%s  %s\n", indent, markAgainst.open, markAgainst.close, listTerms(against))
	}
	return append(dst, '\n')
}

// longestGap bounds, in characters, what is shown between two marked stretches.
const longestGap = 80

func shorten(stretch string) string {
	if runes := []rune(stretch); len(runes) > longestGap {
		return string(runes[:longestGap/2-3]) + " … " + string(runes[len(runes)-longestGap/2+3:])
	}
	return stretch
}

// flatten turns each run of white space into one space.
func flatten(text string) string {
	afterSpace := false
	return strings.Map(func(r rune) rune {
		repeated := afterSpace
		if afterSpace = unicode.IsSpace(r); !afterSpace {
			return r
		} else if repeated {
			return -1
		}
		return ' '
	}, text)
}
