package hashing

import (
	"github.com/sluice/sluice/hashing/internal/disguise"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/scratch"
)

// A run of more spaced letters than this is seldom one English word.
const longestSpacedWord = 12

// gaps are where one word ends and the next starts, in a text that spaces its letters and its words alike.
type gaps struct {
	// before has a flag for each of the text's words, or none at all.
	before   []bool
	letters  []byte
	splitter disguise.Splitter
}

// findGaps reports whether the words of some stretches have run together.
// If so, no letters are linked across a gap from now on.
func (u *unmasker) findGaps(stretches []stretch) (english bool) {
	g := &u.gaps
	before := scratch.Resize(g.before, u.to-u.from)
	clear(before)
	for _, s := range stretches {
		for from, to := s.from, 0; from < s.to; from = to {
			if to = u.endOfRun(from); to-from < 2 || u.separator(from) != ' ' {
				continue
			}
			g.letters = g.letters[:0]
			for _, letter := range u.words[from:to] {
				g.letters = append(g.letters, u.buf[letter.Start])
			}
			english = g.splitter.Split(before[from-u.from:], g.letters) && to-from > longestSpacedWord || english
		}
	}
	g.before = before[:len(before)*branchless.One(english)]
	return english
}

// gapAfter reports whether word i ends one of the words that findGaps found.
func (u *unmasker) gapAfter(i int) bool {
	next := i + 1 - u.from
	return next < len(u.gaps.before) && u.gaps.before[next]
}
