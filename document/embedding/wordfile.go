package embedding

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/base/parallel"
)

const (
	linesPerChunk = 1024
	maxLineBytes  = 1 << 20
	// maxComponent keeps a long document's sum far from overflow.
	maxComponent = 1e9
)

// A chunk is a run of lines that one goroutine parses.
type chunk struct {
	firstLine int
	lines     []string

	words  []string
	values []float32
	hash   uint64
}

func openWordFile(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	return readWordFile(r)
}

// readWordFile parses lines of a word and its numbers, on every core. word2vec and
// fastText put "WORDS DIMENSIONS" on the first line; GloVe does not.
func readWordFile(r io.Reader) (*Table, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, maxLineBytes), maxLineBytes)
	if !lines.Scan() {
		return nil, errors.Join(errors.New("the file holds no vectors"), lines.Err())
	}
	first := strings.TrimPrefix(lines.Text(), "\ufeff")
	promised, dimensions, headed := parseHeader(first)
	if dimensions < 1 || dimensions > maxDimensions {
		return nil, fmt.Errorf("line 1 gives %d dimensions, where 1 to %d are allowed; %s", dimensions, maxDimensions, wantText)
	}
	next := &chunk{firstLine: 1, lines: []string{first}}
	if headed {
		next = &chunk{firstLine: 2}
	}

	var chunks []*chunk
	err := parallel.InOrder(context.Background(), func() (*chunk, error) {
		c := next
		// A failed read leaves half a line, which must not be reported as a bad one.
		for (len(c.lines) < linesPerChunk || lines.Err() != nil) && lines.Scan() {
			c.lines = append(c.lines, lines.Text())
		}
		next = &chunk{firstLine: c.firstLine + len(c.lines)}
		switch {
		case errors.Is(lines.Err(), bufio.ErrTooLong):
			return nil, fmt.Errorf("line %d is too long; %s", next.firstLine, wantText)
		case lines.Err() != nil:
			return nil, fmt.Errorf("near line %d: %w", next.firstLine, lines.Err())
		case len(c.lines) == 0:
			return nil, io.EOF
		}
		return c, nil
	}, func(c *chunk) (*chunk, error) { return c, c.parse(dimensions) }, func(c *chunk) error {
		chunks = append(chunks, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	t, rows := assemble(chunks, dimensions)
	switch {
	case headed && rows != promised:
		return nil, fmt.Errorf("line 1 promises %d words but the file has %d; fetch it again, or correct line 1 if you shortened it", promised, rows)
	case rows == 0:
		return nil, errors.New("the file holds no vectors")
	}
	return t, nil
}

const wantText = "each line must be a word and its numbers, as in a .vec or .txt file (binary .bin files are not read)"

func parseHeader(line string) (words, dimensions int, ok bool) {
	fields := strings.Fields(line)
	if len(fields) == 2 {
		words, wordsErr := strconv.Atoi(fields[0])
		dimensions, dimensionsErr := strconv.Atoi(fields[1])
		if wordsErr == nil && dimensionsErr == nil {
			return words, dimensions, true
		}
	}
	return 0, len(fields) - 1, false
}

func (c *chunk) parse(dimensions int) error {
	c.values = make([]float32, 0, len(c.lines)*dimensions)
	hash := xxhash.New()
	var canonical []byte
	for i, line := range c.lines {
		if line = strings.TrimRight(line, " \r"); line == "" {
			continue
		}
		c.values = c.values[:len(c.values)+dimensions]
		vector := c.values[len(c.values)-dimensions:]
		word, ok := parseLine(line, vector)
		if !ok {
			return fmt.Errorf("line %d does not end in %d ordinary numbers; %s", c.firstLine+i, dimensions, wantText)
		}
		c.words = append(c.words, strings.Clone(word))

		canonical = append(append(canonical[:0], word...), '\n')
		for _, x := range vector {
			canonical = binary.LittleEndian.AppendUint32(canonical, math.Float32bits(x))
		}
		_, _ = hash.Write(canonical)
	}
	c.lines, c.hash = nil, hash.Sum64()
	return nil
}

// parseLine reads from the right, because a few of GloVe's words hold spaces.
func parseLine(line string, vector []float32) (word string, ok bool) {
	for i := len(vector) - 1; i >= 0; i-- {
		space := strings.LastIndexByte(line, ' ')
		x, err := strconv.ParseFloat(line[space+1:], 32)
		if space < 0 || err != nil || !(math.Abs(x) <= maxComponent) {
			return "", false
		}
		vector[i], line = float32(x), line[:space]
	}
	return line, true
}

// assemble indexes the chunks' words. Of a repeated word, the first counts.
func assemble(chunks []*chunk, dimensions int) (t *Table, rows int) {
	words := make(dictionary, len(chunks)*linesPerChunk)
	t = &Table{vocabulary: words, dimensions: dimensions}
	var hashes []byte
	for _, c := range chunks {
		for i, word := range c.words {
			rows++
			if _, repeated := words[word]; !repeated && word != "" {
				words[word] = entry{Vector: c.values[i*dimensions : (i+1)*dimensions], By: idf(rows)}
			}
		}
		if len(c.words) > 0 {
			hashes = binary.LittleEndian.AppendUint64(hashes, c.hash)
		}
	}
	t.fingerprint = fmt.Sprintf("words:%d:%016x", dimensions, xxhash.Sum64(hashes))
	return t, rows
}
