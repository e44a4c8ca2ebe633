package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
)

func (b *bench) feedback(context.Context) error {
	lab.Table("Only spam, after 500 rows of sms", "", "false positives", "recall")
	sms := b.set("sms")
	reports, _ := split(sms.train[500:], "spam")
	spam, ham := split(sms.test, "spam")
	m := trained(sms.train[:500])
	printRow("before", 100-accuracy(m, ham), accuracy(m, spam))
	learn(m, reports)
	printRow("after", 100-accuracy(m, ham), accuracy(m, spam))

	lab.Table("Only mistakes, after a quarter of the rows", "set", "before", "reported as they happen", "gathered first")
	b.perSet(func(_ int, s set) []float64 {
		all := shuffled(s.train, 1)
		first, rest := all[:len(all)/4], all[len(all)/4:]
		live, gathered := trained(first), trained(first)
		before := accuracy(live, s.test)
		for i := range rest {
			learn(live, mistakes(live, rest[i:i+1]))
		}
		return []float64{before, accuracy(live, s.test), accuracy(learn(gathered, mistakes(gathered, rest)), s.test)}
	})
	return nil
}

// swapFirstTwo returns a change that gives the examples of each of the first two labels the other.
func swapFirstTwo(labels []string) func(int, *document.Example) {
	return func(_ int, e *document.Example) {
		if at := slices.Index(labels[:2], e.Labels[0]); at >= 0 {
			e.Labels = []string{labels[1-at]}
		}
	}
}

func (b *bench) drift(context.Context) error {
	lab.Table("Two labels swapped after five passes", "set", "before", "at the swap", "one pass later", "examples until flagged")
	for _, name := range []string{"agnews", "sms", "imdb", "news20"} {
		s := b.set(name)
		swap := swapFirstTwo(labelsOf(s.train))
		m, test := trained(slices.Repeat(s.train, 5)), changed(s.test, swap)
		before, atSwap, flags, delay := accuracy(m, s.test), accuracy(m, test), m.Info().Drift.Events, "never"
		for i, e := range changed(s.train, swap) {
			if learn(m, examples{e}); delay == "never" && m.Info().Drift.Events > flags {
				delay = fmt.Sprint(i + 1)
			}
		}
		lab.Row(name, fmt.Sprintf("%.2f", before), fmt.Sprintf("%.2f", atSwap), fmt.Sprintf("%.2f", accuracy(m, test)), delay)
	}
	return nil
}

// corrections overrules the model where it is surest, which is the hardest case.
func (b *bench) corrections(context.Context) error {
	lab.Table("Five corrections of the surest answers", "set", "% that hold", "with a word added", "after a burst of the old labels", "points that the rest lose")
	b.perSet(func(_ int, s set) []float64 {
		m, labels := trained(s.train), labelsOf(s.train)
		var fixes, bursts examples
		candidates := slices.DeleteFunc(slices.Clone(s.train[:1000]), func(e document.Example) bool { return e.Text == "" })
		for range 5 {
			surest := 0
			predictions := predict(m, candidates, 0)
			for i, p := range predictions {
				if p.Probability > predictions[surest].Probability {
					surest = i
				}
			}
			old := predictions[surest].Label
			fix := document.Labelled(candidates[surest].Text, labels[(slices.Index(labels, old)+1)%len(labels)])
			fix.Correction = true
			fixes, candidates = append(fixes, fix), slices.Delete(candidates, surest, surest+1)
			burst, _ := split(s.test, old)
			bursts = append(bursts, burst[:min(200, len(burst))]...)
		}
		loss := accuracy(m, s.test) - accuracy(learn(m, fixes), s.test)
		near := changed(fixes, func(_ int, e *document.Example) { e.Text += " thanks" })
		return []float64{accuracy(m, fixes), accuracy(m, near), accuracy(learn(m, bursts), fixes), loss}
	})
	return nil
}

// users turns agnews into a feed. All want the first topic and none the last
// two, but for one user in five, who also wants the second.
func (b *bench) users(context.Context) error {
	s := b.set("agnews")
	topics := labelsOf(s.train)
	feed := func(all examples, user func(i int) int) examples {
		return changed(all, func(i int, e *document.Example) {
			u := user(i)
			wanted := e.Labels[0] == topics[0] || e.Labels[0] == topics[1] && u%5 == 0
			e.User, e.Labels = fmt.Sprint("user", u), []string{fmt.Sprint(wanted)}
		})
	}
	disputed, _ := split(s.test, topics[1])
	lab.Table("Ten users who disagree about a topic, among others who come once", "others", "right for those who want it", "for those who do not", "for a new user", "new user, all topics", "model, MiB")
	const regulars = 10
	stranger := func(int) int { return -1 }
	for _, others := range []int{0, 100_000, 1_000_000} {
		stream := feed(s.train, func(i int) int { return i % regulars })
		stream = append(stream, feed(slices.Repeat(s.train, others/len(s.train)+1)[:others], func(i int) int { return regulars + i })...)
		m := trained(shuffled(stream, 1))
		printRow(fmt.Sprint(others),
			accuracy(m, feed(disputed, func(i int) int { return 5 * i % regulars })), accuracy(m, feed(disputed, func(i int) int { return (5*i + 1) % regulars })),
			accuracy(m, feed(disputed, stranger)), accuracy(m, feed(s.test, stranger)), float64(m.MemoryBytes())/(1<<20))
	}
	return nil
}
