package hashing

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/hashing/internal/disguise"
	"github.com/sluice/sluice/hashing/internal/fold"
	"github.com/sluice/sluice/internal/base/branchless"
)

// A way is a kind of disguise, or a set of them.
type way uint8

const (
	spacing way = 1 << iota
	lookAlikes
	digits
)

var wayNames = [...]string{spacing: "spaced letters", lookAlikes: "look-alike letters", digits: "digits for letters"}

const (
	// leastSpaced characters in a row give spacing away.
	leastSpaced = 4
	// A text is disguised throughout if one word in disguisedOneIn gives itself away.
	disguisedOneIn = 16
)

// A stretch is some of a page's words in a row.
type stretch struct{ from, to int }

// An unmasked word takes the place of one or more on its page.
type unmasked struct {
	stretch
	written, now span // in the folded text, and after it
	way          way
}

// An unmasker reads the disguised words of one text of a page.
type unmasker struct {
	*page
	table       *fold.Table
	text        string
	k, from, to int // its place among the texts, and among the words
	// located says that the page's origins have been worked out, and judged that foreign has.
	located, judged, foreign bool
}

// unmask replaces the page's disguised words by what they stand for.
func (p *page) unmask(table *fold.Table, texts []string) {
	suspects, joined := p.findSuspects(), false
	for k := range texts {
		p.texts[k].unmasked = len(p.unmasked)
		n := 0
		for n < len(suspects) && suspects[n] <= p.texts[k].folded.End {
			n++
		}
		if n > 0 {
			u := unmasker{page: p, table: table, text: texts[k], k: k}
			u.from, u.to = p.wordsOf(k)
			u.readText(suspects[:n])
			suspects = suspects[n:]
		}
	}
	if p.texts[len(texts)].unmasked = len(p.unmasked); len(p.unmasked) == 0 {
		return
	}
	p.buf = append(p.buf, make([]byte, padding)...)
	for _, word := range p.unmasked {
		p.words[word.from], joined = word.now, joined || word.way == spacing
		p.wayHashes = append(p.wayHashes, hashString(wayNames[word.way]))
	}
	if joined {
		p.dropJoinedWords()
	}
}

// readText reads the words that give themselves away. If they are many, it reads the text again, and then
// takes every word that may be disguised in the same ways. If they are few but have run together, it reads only them again.
func (u *unmasker) readText(suspects []uint32) {
	first, size := len(u.unmasked), len(u.buf)
	i := u.from
	u.gaps.before = u.gaps.before[:0]
	for _, at := range suspects {
		if at < u.words[i].Start {
			continue
		}
		// No word before the suspect's block needs a look.
		for i = max(i, int(u.blocks[at/blockBytes].edgesBefore/2)-1); u.words[i].End < at; {
			i++
		}
		for i > u.from && i < u.to && u.linked(i-1) {
			i--
		}
		if i < u.to {
			i = u.readWord(i, 0)
		}
	}
	var ways way
	words, longest := 0, 0
	u.again = u.again[:0]
	for _, word := range u.unmasked[first:] {
		ways, words, longest = ways|word.way, words+word.to-word.from, max(longest, word.to-word.from)
		u.again = append(u.again, word.stretch)
	}
	throughout := words > 0 && words*disguisedOneIn >= u.to-u.from
	if throughout {
		u.again = append(u.again[:0], stretch{u.from, u.to})
	}
	if longest > longestSpacedWord && u.findGaps(u.again) || throughout {
		u.unmasked, u.buf = u.unmasked[:first], u.buf[:size]
		for _, s := range u.again {
			for i := s.from; i < s.to; {
				i = u.readWord(i, ways)
			}
		}
	}
}

// separator returns the one byte between two lone characters, the first of which is word i, or 0.
func (u *unmasker) separator(i int) byte {
	lone := func(word span) bool {
		return word.End-word.Start <= 2 && word.End-word.Start == characterBytes(u.buf[word.Start])
	}
	if a, b := u.words[i], u.words[i+1]; lone(a) && lone(b) && b.Start == a.End+1 {
		if c := u.buf[a.End]; ' ' <= c && c <= '~' && !u.capitalFollows(a, b) {
			return c
		}
	}
	return 0
}

// capitalFollows reports whether two ASCII characters were a small letter and a capital.
func (u *unmasker) capitalFollows(a, b span) bool {
	return isLetter(u.buf[a.Start]) && isLetter(u.buf[b.Start]) && unicode.IsLower(u.writtenAt(a.Start)) && unicode.IsUpper(u.writtenAt(b.Start))
}

// writtenAt returns what a folded character was in the text, or 0 if it was several.
func (u *unmasker) writtenAt(at uint32) rune {
	e := &u.texts[u.k]
	if at -= e.folded.Start; e.ascii {
		return rune(u.text[at])
	}
	if !u.located {
		u.origins.Find(u.table, u.text)
		u.located = true
	}
	origin := u.origins.Of(at)
	cluster := u.text[origin.Start:origin.End]
	if r, size := utf8.DecodeRuneInString(cluster); size == len(cluster) {
		return r
	}
	return 0
}

// linked reports whether word i and the next are letters of one word. Where marks part
// the letters, a space parts the words.
func (u *unmasker) linked(i int) bool {
	c := u.separator(i)
	return c > ' ' || c == ' ' && u.separator(i-1) <= ' ' && u.separator(i+1) <= ' ' && !u.gapAfter(i)
}

// mayBeLinked is a quick test that most words of a long text fail.
func (u *unmasker) mayBeLinked(i int) bool {
	const twoCharactersApart = 2 + 1 + 2
	return u.words[i+1].End-u.words[i].Start <= twoCharactersApart
}

// endOfRun returns the first word after from that is not linked to it.
func (u *unmasker) endOfRun(from int) (to int) {
	for to = from + 1; u.mayBeLinked(to-1) && u.linked(to-1); {
		to++
	}
	return to
}

// readWord unmasks what starts at word i if it is surely disguised, or may be in one
// of the expected ways. It returns where the next word is.
func (u *unmasker) readWord(from int, expected way) (to int) {
	to = u.endOfRun(from)
	// Most suspects are honest words of ASCII, which need no copy.
	if word := u.buf[u.words[from].Start:u.words[from].End]; to == from+1 && u.texts[u.k].ascii {
		if may, surely := disguise.HasDigits(word); !surely && (!may || expected&digits == 0) {
			return to
		}
	}
	start, used := len(u.buf), way(0)
	letters := 0
	for _, word := range u.words[from:to] {
		u.buf = append(u.buf, u.buf[word.Start:word.End]...)
		letters += branchless.One(u.buf[word.Start] > '9')
	}
	if to > from+1 {
		if expected&spacing == 0 && (to-from < leastSpaced || 2*letters <= to-from) {
			u.buf = u.buf[:start]
			return to
		}
		used = spacing
	}
	if !u.texts[u.k].ascii && !isASCII(u.buf[start:]) && u.readLookAlikes(start, from, to, expected&lookAlikes != 0) {
		used = cmp.Or(used, lookAlikes)
	}
	if may, surely := disguise.HasDigits(u.buf[start:]); surely || may && expected&digits != 0 {
		disguise.ReadDigits(u.buf[start:])
		used = cmp.Or(used, digits)
	}
	if used == 0 {
		u.buf = u.buf[:start]
		return to
	}
	written, now := span{Start: u.words[from].Start, End: u.words[to-1].End}, span{Start: uint32(start), End: uint32(len(u.buf))}
	u.unmasked = append(u.unmasked, unmasked{stretch{from, to}, written, now, used})
	return to
}

// readLookAlikes puts the word at the end of buf, which was these words, into one script.
func (u *unmasker) readLookAlikes(start, from, to int, expected bool) (changed bool) {
	word := u.view(span{Start: uint32(start), End: uint32(len(u.buf))})
	mixed := disguise.MixesScripts(word)
	if !mixed && !expected {
		return false
	}
	if !u.judged {
		u.foreign, u.judged = disguise.MostlyForeign(u.text), true
	}
	if !u.foreign {
		u.spelled, changed = disguise.AppendLatin(u.spelled[:0], word, u.asWritten(from, to))
	}
	if mixed && !changed {
		u.spelled, changed = disguise.AppendForeign(u.spelled[:0], word)
	}
	if changed {
		u.buf = append(u.buf[:start], u.spelled...)
	}
	return changed
}

// asWritten returns what each character of these words was before folding.
func (u *unmasker) asWritten(from, to int) []rune {
	u.runes = u.runes[:0]
	for _, word := range u.words[from:to] {
		for at := word.Start; at < word.End; at += characterBytes(u.buf[at]) {
			u.runes = append(u.runes, u.writtenAt(at))
		}
	}
	return u.runes
}

// written returns where a word, unmasked or not, stands in the folded text.
func (p *page) written(word span) span {
	if len(p.unmasked) == 0 || word.Start < p.unmasked[0].now.Start {
		return word
	}
	i, _ := slices.BinarySearchFunc(p.unmasked, word.Start, func(u unmasked, start uint32) int { return cmp.Compare(u.now.Start, start) })
	return p.unmasked[i].written
}
