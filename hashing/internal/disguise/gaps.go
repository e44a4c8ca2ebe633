package disguise

import (
	_ "embed"
	"math"
	"strings"
	"sync"
)

//go:embed words.txt
var wordLines string

// beginnings has every start of a common word, and says which are whole words.
var beginnings = sync.OnceValue(func() map[string]bool {
	table := map[string]bool{}
	for line := range strings.Lines(wordLines) {
		if line[0] == '#' {
			continue
		}
		for word := range strings.FieldsSeq(line) {
			for end := range len(word) {
				table[word[:end+1]] = table[word[:end+1]] || end+1 == len(word)
			}
		}
	}
	return table
})

// The costs of pieces. Short words turn up by chance inside unlisted ones, and must not break those.
const (
	knownCost     = 10
	unknownCost   = 14
	characterCost = 5
	// A word of fewer letters says nothing about the language.
	tellingLetters = 3
)

// A Splitter finds the words in small letters and digits that were written without gaps.
// Its zero value is ready for use.
type Splitter struct{ pieces []piece }

// A piece is the last of the cheapest reading up to some place.
type piece struct {
	cost, start int
	known       bool
}

// Split cuts a run into the cheapest pieces, and marks in gaps where each but the first starts.
// It reports whether common English words and numbers make up half of the run.
func (s *Splitter) Split(gaps []bool, run []byte) (english bool) {
	s.pieces = append(s.pieces[:0], piece{})
	for range run {
		s.pieces = append(s.pieces, piece{cost: math.MaxInt})
	}
	pieces, words := s.pieces, beginnings()
	offer := func(start, end, cost int, known bool) {
		if old := pieces[end]; pieces[start].cost+cost < old.cost || pieces[start].cost+cost == old.cost && start < old.start {
			pieces[end] = piece{pieces[start].cost + cost, start, known}
		}
	}
	unknown := 0 // where an unlisted piece best starts
	for at := range run {
		if pieces[at].cost < pieces[unknown].cost+characterCost*(at-unknown) {
			unknown = at
		}
		offer(unknown, at+1, unknownCost+characterCost*(at+1-unknown), false)
		if isDigit(run[at]) && (at == 0 || !isDigit(run[at-1])) {
			end := at
			for end < len(run) && isDigit(run[end]) {
				end++
			}
			offer(at, end, knownCost, true)
		}
		for end := at + 1; end <= len(run); end++ {
			whole, begun := words[string(run[at:end])]
			if !begun {
				break
			}
			if whole {
				offer(at, end, knownCost, true)
			}
		}
	}
	known := 0
	for end := len(run); end > 0; end = pieces[end].start {
		last := pieces[end]
		if gaps[last.start] = last.start > 0; last.known && end-last.start >= tellingLetters {
			known += end - last.start
		}
	}
	return 2*known >= len(run)
}

func isDigit(c byte) bool { return c-'0' < 10 }
