package hashing

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// englishStopWords is scikit-learn's ENGLISH_STOP_WORDS, which it has from the
// Glasgow Information Retrieval Group.
//
//nolint:misspell // the list has this slip too
const englishStopWords = `
a about above across after afterwards again against all almost alone along already also although
always am among amongst amoungst amount an and another any anyhow anyone anything anyway anywhere
are around as at back be became because become becomes becoming been before beforehand behind being
below beside besides between beyond bill both bottom but by call can cannot cant co con could
couldnt cry de describe detail do done down due during each eg eight either eleven else elsewhere
empty enough etc even ever every everyone everything everywhere except few fifteen fifty fill find
fire first five for former formerly forty found four from front full further get give go had has
hasnt have he hence her here hereafter hereby herein hereupon hers herself him himself his how
however hundred i ie if in inc indeed interest into is it its itself keep last latter latterly least
less ltd made many may me meanwhile might mill mine more moreover most mostly move much must my
myself name namely neither never nevertheless next nine no nobody none noone nor not nothing now
nowhere of off often on once one only onto or other others otherwise our ours ourselves out over own
part per perhaps please put rather re same see seem seemed seeming seems serious several she should
show side since sincere six sixty so some somehow someone something sometime sometimes somewhere
still such system take ten than that the their them themselves then thence there thereafter thereby
therefore therein thereupon these they thick thin third this those though three through throughout
thru thus to together too top toward towards twelve twenty two un under until up upon us very via
was we well were what whatever when whence whenever where whereafter whereas whereby wherein
whereupon wherever whether which while whither who whoever whole whom whose why will with within
without would yet you your yours yourself yourselves
`

// EnglishList stands for all of EnglishStopWords as an entry of Config.StopWords.
const EnglishList = "@english"

// EnglishStopWords returns scikit-learn's list of 318 English stop words.
func EnglishStopWords() []string { return strings.Fields(englishStopWords) }

// ParseStopWords reads words that are separated by spaces or line ends. Lines that
// start with # are comments.
func ParseStopWords(r io.Reader) ([]string, error) {
	var words []string
	err := eachLine(r, func(_ int, fields []string) error {
		words = append(words, fields...)
		return nil
	})
	if err == nil && len(words) == 0 {
		err = invalid("the file holds no stop words; give one on each line")
	}
	return words, err
}

// ParseLemmas reads lines that hold a word and then its lemma, separated by a tab
// or spaces. Lines that start with # are comments. As in WordNet's exception lists,
// more lemmas may follow on a line or on later lines; the first one counts.
func ParseLemmas(r io.Reader) (map[string]string, error) {
	lemmas := map[string]string{}
	err := eachLine(r, func(line int, fields []string) error {
		if len(fields) < 2 {
			return invalid(`line %d has no lemma; write a word and then its lemma, as in "better good"`, line)
		}
		if _, ok := lemmas[fields[0]]; !ok {
			lemmas[fields[0]] = fields[1]
		}
		return nil
	})
	if err == nil && len(lemmas) == 0 {
		err = invalid(`the file holds no lemmas; write a word and then its lemma on each line, as in "better good"`)
	}
	return lemmas, err
}

func eachLine(r io.Reader, visit func(line int, fields []string) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 16<<20)
	for n := 1; lines.Scan(); n++ {
		if !utf8.Valid(lines.Bytes()) {
			return invalid("line %d is not UTF-8; save the file as UTF-8", n)
		}
		if fields := strings.Fields(lines.Text()); len(fields) > 0 && fields[0][0] != '#' {
			if err := visit(n, fields); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
