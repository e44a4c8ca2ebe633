package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"

	"github.com/sluice/sluice/document"
)

const headerPrefix = "X-Sluice"

// Stamp copies a message from r to w with p in headers at the top: X-Sluice-Score
// and, unless p is unsure, X-Sluice-Label. It removes any X-Sluice header that
// the message had, since a sender can write those too. With a nil p it only
// removes. Every other byte passes unchanged.
func Stamp(w io.Writer, r io.Reader, p *document.Prediction) error {
	in, out := bufio.NewReader(r), bufio.NewWriter(w)
	newline, forged := "", false
	for first, startsLine := true, true; ; first = false {
		line, err := in.ReadSlice('\n') // or a piece of a long one
		if newline == "" && bytes.HasSuffix(line, []byte("\n")) {
			newline = string(line[len(bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))):])
		}
		// An mbox's envelope stays first, and a stray continuation must not continue our header.
		startsField := startsLine && len(line) > 0 && line[0] != ' ' && line[0] != '\t'
		if startsField && (!first || !bytes.HasPrefix(line, []byte("From "))) {
			forged = len(line) >= len(headerPrefix) && bytes.EqualFold(line[:len(headerPrefix)], []byte(headerPrefix))
			if p != nil {
				writeVerdict(out, p, cmp.Or(newline, "\n"))
				p = nil
			}
		}
		if !forged {
			_, _ = out.Write(line) // Flush reports a failure
		}
		switch {
		case errors.Is(err, io.EOF):
			return out.Flush()
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		case startsLine && (string(line) == "\n" || string(line) == "\r\n"):
			_, err = in.WriteTo(out)
			return cmp.Or(err, out.Flush())
		}
		startsLine = err == nil
	}
}

func writeVerdict(w io.Writer, p *document.Prediction, newline string) {
	// Encoding keeps any label, even one with line breaks, inside its header.
	encode := func(label string) string {
		return strings.ReplaceAll(mime.QEncoding.Encode("utf-8", label), "?= =?", "?="+newline+" =?")
	}
	fmt.Fprintf(w, "%s-Score: %.4f %s%s", headerPrefix, p.Probability, encode(p.Label), newline)
	labels := p.Labels
	if labels == nil {
		labels = []string{p.Label}
	}
	for _, label := range labels {
		if !p.Unsure {
			fmt.Fprintf(w, "%s-Label: %s%s", headerPrefix, encode(label), newline)
		}
	}
}
