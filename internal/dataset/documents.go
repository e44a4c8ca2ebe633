package dataset

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/sluice/sluice/document"
)

const maxDocumentsInBatch = 256

var errNoFileLabel = invalidf("has no label: put it in a folder named after its label, or write LABEL=PATH, such as spam=Junk")

// documentRun returns how many of the first sources are documents for one batch.
// A large file is left to be streamed, since it may be a mailbox.
func documentRun(sources []source) int {
	var size int64
	for n, s := range sources {
		if !s.document || n == maxDocumentsInBatch || size >= blockSize || s.mayBeLargeMbox() {
			return n
		}
		size += s.size
	}
	return len(sources)
}

func (s source) mayBeLargeMbox() bool {
	if s.size < sampleSize || s.maildir || s.extension() == ".eml" {
		return false
	}
	file, err := os.Open(s.path)
	if err != nil {
		return false
	}
	defer file.Close()
	plain, release, err := decompress(&stream{r: file})
	if err != nil {
		return false
	}
	defer release()
	return plain.startsWith("From ")
}

// readDocuments has the parsers open sources[from:to], a document each.
func (r *Reader) readDocuments(from, to int) error {
	r.took("a document a file", nil)
	if err := refuseColumns(&r.opts, "a document a file"); err != nil {
		return inFile(r.files[from], err)
	}
	return r.submit(newBatch(r.files), func(b *Batch) {
		for i := from; i < to; i++ {
			b.file = uint32(i)
			if err := r.addFile(b, r.sources[i]); err != nil {
				b.add(0)
				b.refuse(err)
			}
			r.read.Add(r.sources[i].size)
		}
	})
}

func (r *Reader) addFile(b *Batch, src source) error {
	if r.opts.Labelled && src.label == "" {
		return errNoFileLabel
	}
	file, err := os.Open(src.path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Reading the first bytes here spares a small file the stream's own buffers.
	start := make([]byte, min(src.size, 4<<10))
	if _, err := io.ReadFull(file, start); err != nil {
		return err
	}
	s, release, err := decompress(&stream{r: file, ahead: start})
	if err != nil {
		return err
	}
	defer release()
	format := r.opts.Format
	switch extension := src.extension(); {
	case format != "":
	case src.maildir || extension == ".eml":
		format = "mail"
	case extension != ".txt" && startsLikeMail(s, &r.opts):
		format = mailFormat(view(s.ahead))
	}
	return addWhole(b, s, format, src, r.opts.Encoding)
}

// readWhole reads a file that the user named as one document.
func (r *Reader) readWhole(index int, s *stream, format string, o *Options) error {
	if o.needsLabels() {
		return errNoFileLabel
	}
	if err := refuseColumns(o, "one document"); err != nil {
		return err
	}
	r.took("a document a file", nil)
	b := newBatch(r.files)
	b.file = uint32(index)
	if err := addWhole(b, s, format, r.sources[index], o.Encoding); err != nil {
		b.add(0)
		b.refuse(err)
	}
	return r.submit(b, func(*Batch) {})
}

func addWhole(b *Batch, s *stream, format string, src source, encoding string) error {
	var set charset
	if format != "mail" && format != "mbox" {
		s, set = decode(s, encoding)
	}
	data, err := io.ReadAll(io.LimitReader(s, maxRowSize+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxRowSize:
		return document.Errorf(document.Limit, "is longer than the limit of %d MiB for one document", maxRowSize>>20)
	case format == "mbox":
		parseMbox(b, data, 1, src.label)
		return nil
	case format != "mail" && !set.fits(view(data)):
		return set.misfit()
	}
	e := b.add(0)
	if src.path != stdinPath {
		e.ID = lastBytes(src.path, 200)
	}
	if src.label != "" {
		e.Labels = b.oneLabel(src.label)
	}
	if format == "mail" {
		e.Mail = data
	} else {
		e.Text = view(data)
	}
	return nil
}

// lastBytes shortens a path to fit the limit on an id.
func lastBytes(path string, n int) string {
	return strings.ToValidUTF8(path[max(0, len(path)-n):], "")
}

var (
	headerLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][\w.-]*:`) })
	// The line that starts each message of an mbox, as in "From ann@example.org Mon Jun 24 17:52:30 2002".
	envelopeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^From .*\d:\d\d.*\n>?[A-Za-z][\w.-]*[: ]`) })
)

// startsLikeMail looks for a sender and another header of mail before the first
// line that is no header.
func startsLikeMail(s *stream, o *Options) bool {
	if !isZero(o.Columns) || !s.startsWith("From ") && !headerLine().Match(s.ahead[:min(len(s.ahead), 80)]) {
		return false
	}
	s.gather(pipeSize, scoringPatience)
	if startsWithEnvelope(view(s.ahead)) {
		return true
	}
	sender, other := false, false
	for line := range strings.Lines(view(s.ahead)) {
		if line[0] == ' ' || line[0] == '\t' {
			continue
		}
		switch name := strings.ToLower(headerLine().FindString(line)); name {
		case "":
			return sender && other
		case "from:":
			sender = true
		case "to:", "subject:", "date:", "received:", "message-id:":
			other = true
		}
	}
	return sender && other
}

func startsWithEnvelope(text string) bool {
	return strings.HasPrefix(text, "From ") && envelopeLine().MatchString(text[:min(len(text), 1000)])
}

func mailFormat(start string) string {
	if strings.HasPrefix(start, "From ") {
		return "mbox"
	}
	return "mail"
}

func mboxLayout(s *stream, o *Options) (*layout, error) {
	if o.needsLabels() {
		return nil, invalidf("is a mailbox, which has no labels: write LABEL=PATH, such as spam=Junk.mbox")
	}
	if !s.startsWith("From ") && len(s.ahead) > 0 {
		return nil, atLine(1, errors.New(`an mbox starts with a "From " line: for a single message, give --format mail`))
	}
	parse := func(b *Batch, k block) { parseMbox(b, b.block, k.line, o.Label) }
	return &layout{description: "mbox", cut: cutMbox, parse: parse}, refuseColumns(o, "a mailbox")
}

// nextMessage returns where the message after the first one starts, or -1.
func nextMessage(data []byte) int {
	for at := 0; ; {
		i := bytes.Index(data[at:], []byte("\nFrom "))
		if i < 0 {
			return -1
		}
		if at += i + 1; startsWithEnvelope(view(data[at:])) {
			return at
		}
	}
}

func cutMbox(data []byte) (end int) {
	for {
		n := nextMessage(data[end:])
		if n < 0 {
			return end
		}
		end += n
	}
}

func parseMbox(b *Batch, data []byte, line int, label string) {
	for len(data) > 0 {
		end := nextMessage(data)
		if end < 0 {
			end = len(data)
		}
		e := b.add(line)
		line += countLines(view(data[:end]))
		_, message, _ := bytes.Cut(data[:end:end], []byte("\n"))
		e.Mail = unquoteFrom(message)
		if label != "" {
			e.Labels = b.oneLabel(label)
		}
		data = data[end:]
	}
}

// unquoteFrom takes one ">" off lines such as ">From " and ">>From ", where a mailbox added it.
func unquoteFrom(message []byte) []byte {
	if !bytes.Contains(message, []byte(">From ")) {
		return message
	}
	out := make([]byte, 0, len(message))
	for line := range bytes.Lines(message) {
		if line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")) {
			line = line[1:]
		}
		out = append(out, line...)
	}
	return out
}
