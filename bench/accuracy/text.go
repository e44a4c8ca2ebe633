package main

import (
	"context"
	_ "embed"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
)

// Sets whose signal lies inside words, or in a title. The floors are as in published.
var otherKinds = []struct {
	name  string
	floor float64
}{{"dga", 91.30}, {"ohsumed", 69.70}, {"github-issues", 77.60}}

//go:embed tuned_svm.py
var tunedSVM string

func (b *bench) kindsOfText(ctx context.Context) error {
	headings := []string{"set", "all examples", "ten a label"}
	if *peers {
		headings = append(headings, "tuned SVM, all", "ten a label")
	}
	lab.Table("Kinds of text", headings...)
	for name := range strings.SplitSeq(*texts, ",") {
		s := b.set(name)
		parts, draws := []examples{s.train, s.test}, []float64{}
		for seed := range 5 {
			few := tenOfEach(s.train, seed)
			parts, draws = append(parts, few), append(draws, accuracy(trained(few), s.test[:min(2000, len(s.test))]))
		}
		row := []float64{accuracy(trained(s.train), s.test), mean(draws)}
		if *peers {
			theirs, err := b.peer(ctx, tunedSVM, parts...)
			if err != nil {
				return err
			}
			row = append(row, theirs...)
		}
		printRow(name, row...)
	}
	return nil
}

func tenOfEach(all examples, seed int) examples {
	taken := map[string]int{}
	return shuffled(slices.DeleteFunc(shuffled(all, seed), func(e document.Example) bool {
		taken[e.Labels[0]]++
		return taken[e.Labels[0]] > 10
	}), seed)
}

// swap replaces a share of the characters of from by those of to.
func swap(from, to string, share float64) func(string, *rand.Rand) string {
	others := []rune(to)
	return func(text string, random *rand.Rand) string {
		return strings.Map(func(r rune) rune {
			if i := strings.IndexRune(from, r); i >= 0 && random.Float64() < share {
				return others[i]
			}
			return r
		}, text)
	}
}

// inMatches rewrites the letters of each match of a pattern.
func inMatches(pattern string, rewrite func(letters []string) string) func(string, *rand.Rand) string {
	re := regexp.MustCompile(pattern)
	return func(text string, _ *rand.Rand) string {
		return re.ReplaceAllStringFunc(text, func(match string) string { return rewrite(strings.Split(match, "")) })
	}
}

func spaceOut(pattern, separator string) func(string, *rand.Rand) string {
	return inMatches(pattern, func(letters []string) string { return strings.Join(letters, separator) })
}

const longWords = `[A-Za-z]{4,}`

var disguises = []struct {
	name string
	// undone says that the pipeline has a rule for it.
	undone bool
	apply  func(string, *rand.Rand) string
}{
	{"none", false, func(text string, _ *rand.Rand) string { return text }},
	{"digits for four vowels", true, swap("aeioAEIO", "43104310", 1)},
	{"digits for half of seven letters", true, swap("aeiolstAEIOLST", "43101574310157", 0.5)},
	{"Cyrillic look-alikes", true, swap("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ", 1)},
	{"Greek and Armenian for half", true, swap("ahinouvABEHIKMNOTYZ", "αհιոοսνΑΒΕΗΙΚΜΝΟΤΥΖ", 0.5)},
	{"small capitals", true, swap("abcdefghijklmnoprstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", 1)},
	{"dots within long words", true, spaceOut(longWords, ".")},
	{"spaces between all characters", true, spaceOut(`.+`, " ")},
	{"spaces within long words", true, spaceOut(longWords, " ")},
	{"spaces within and between all words alike", true, spaceOut(`\S+`, " ")},
	{"symbols for letters", false, swap("asiASI", "@$!@$!", 1)},
	{"accents", false, swap("aeiou", "áéíóú", 0.5)},
	{"slashes within long words", true, spaceOut(longWords, "/")},
	{"two letters swapped", false, inMatches(longWords, func(l []string) string { l[1], l[2] = l[2], l[1]; return strings.Join(l, "") })},
}

// disguisedRecalls returns, for each disguise, how much of the spam of sms a model
// still finds that has learned only plain texts.
func (b *bench) disguisedRecalls() (recalls []float64) {
	s := b.set("sms")
	m := trained(s.train)
	spam, _ := split(s.test, "spam")
	for _, d := range disguises {
		random := seeded(1)
		recalls = append(recalls, accuracy(m, changed(spam, func(_ int, e *document.Example) { e.Text = d.apply(e.Text, random) })))
	}
	return recalls
}

func (b *bench) disguised(context.Context) error {
	lab.Table("Disguised spam", "disguise", "recall")
	for i, recall := range b.disguisedRecalls() {
		printRow(disguises[i].name, recall)
	}
	return nil
}
