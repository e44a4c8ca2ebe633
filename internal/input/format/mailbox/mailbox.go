// Package mailbox recognizes mail, and cuts an mbox into its messages.
package mailbox

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/source"
)

// Format reads an mbox. It also finds out that a file is one message, which package whole reads.
var Format = format.Format{
	Names:      []string{"mbox"},
	Extensions: map[string]string{".mbox": "mbox", ".mbx": "mbox"},
	Read:       read,
}

// envelopeBytes is enough to tell an envelope line.
const envelopeBytes = 1000

func read(f *format.File) error {
	s, o := f.Stream, f.Options
	switch f.Format {
	case "":
		f.Format = Detect(s, o, source.PipeBytes)
	case "mbox":
		s.GatherLines(source.PipeBytes, format.ScoringPatience)
	}
	switch {
	case f.Format != "mbox":
		return format.ErrOther
	case o.NeedsLabels() && !strings.Contains(s.Ahead(), "\n"+gmailLabels+":"):
		return errNoLabel
	case !s.StartsWith("From ") && s.Ahead() != "":
		return reading.AtLine(1, errors.New(`an mbox starts with a "From " line: for a single message, give --format mail`))
	}
	if err := format.RefuseColumns(o, "a mailbox"); err != nil {
		return err
	}
	parse := func(b *reading.Batch, k format.Block) { AddMessages(b, reading.BytesOf(k.Text), k.Line, f) }
	return f.ReadBlocks(&format.Layout{Description: "mbox", Cut: cutMbox, Parse: parse}, nil)
}

// Detect returns "mbox", "mail" or "". It waits for size bytes only if the first may be mail.
func Detect(s *source.Stream, o *reading.Options, size int) string {
	if columns.Any(o.Columns) || !s.StartsWith("From ") && headerName(s.Ahead()[:min(len(s.Ahead()), 80)], ":") == "" {
		return ""
	}
	s.GatherLines(size, format.ScoringPatience)
	return mailFormat(s.Ahead())
}

// mailFormat returns "mbox", "mail" or "". A mail has a sender and another
// well-known header before the first line that is no header.
func mailFormat(start string) string {
	if startsWithEnvelope(start) {
		return "mbox"
	}
	sender, other := false, false
	for line := range strings.Lines(start) {
		name := strings.ToLower(headerName(line, ":"))
		if name == "" && line[0] != ' ' && line[0] != '\t' {
			break
		}
		sender = sender || name == "from:"
		other = other || slices.Contains([]string{"to:", "subject:", "date:", "received:", "message-id:"}, name)
	}
	if sender && other {
		return "mail"
	}
	return ""
}

// headerName returns the name that text starts with, and the one of ends that follows it, or "".
func headerName(text, ends string) string {
	for i := range len(text) {
		switch c := text[i]; {
		case (c|0x20)-'a' < 26:
		case i == 0:
			return ""
		case strings.IndexByte(ends, c) >= 0:
			return text[:i+1]
		case !isDigit(c) && c != '_' && c != '.' && c != '-':
			return ""
		}
	}
	return ""
}

func isDigit(c byte) bool { return c-'0' < 10 }

// startsWithEnvelope looks for the line that starts each message of an mbox, as in
// "From ann@example.org Mon Jun 24 17:52:30 2002", and a header after it.
// Thunderbird writes no more than "From ".
func startsWithEnvelope(text string) bool {
	text, found := strings.CutPrefix(text[:min(len(text), envelopeBytes)], "From ")
	if !found {
		return false
	}
	line, next, _ := strings.Cut(text, "\n")
	for i := 1; i+2 < len(line); i++ {
		if line[i] == ':' && isDigit(line[i-1]) && isDigit(line[i+1]) && isDigit(line[i+2]) {
			return headerName(strings.TrimPrefix(next, ">"), ": ") != ""
		}
	}
	return strings.TrimLeft(strings.TrimPrefix(line, "-"), " \r") == "" && headerName(next, ":") != ""
}

// indexAtLineStart finds the first word that follows a line feed. A search for both would stop at every line.
func indexAtLineStart(text, word string) int {
	for at := 1; at < len(text); at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		if at += i; text[at-1] == '\n' {
			return at
		}
	}
	return -1
}

// nextEnvelope returns where the second line that starts a message is, or -1.
func nextEnvelope(data []byte) int {
	for at := 0; ; {
		i := indexAtLineStart(reading.View(data[at:]), "From ")
		if i < 0 {
			return -1
		}
		if at += i; startsWithEnvelope(reading.View(data[at:])) {
			return at
		}
	}
}

// nextMessage returns where the message after the first one starts, or -1 if data ends
// before that is known. A Content-Length counts if it leads right to the next message or
// to the end, as in mboxcl2, whose messages may hold envelope lines.
func nextMessage(data []byte, whole bool) (end int, counted bool) {
	h := headerOf(data)
	if length, err := strconv.Atoi(h.get("Content-Length")); err == nil && length >= 0 && length < reading.MaxRowBytes/2 {
		switch end = len(h) + length; {
		case !whole && end+envelopeBytes > len(data):
			return -1, false
		case end <= len(data):
			if rest := bytes.TrimLeft(data[end:], "\r\n"); len(rest) == 0 && whole || startsWithEnvelope(reading.View(rest)) {
				return len(data) - len(rest), true
			}
		}
	}
	if end = nextEnvelope(data); end < 0 && whole {
		end = len(data)
	}
	return end, false
}

func cutMbox(data []byte) (end int) {
	for {
		n, _ := nextMessage(data[end:], false)
		if n < 0 {
			return end
		}
		end += n
	}
}

// AddMessages adds the messages of a part of f that starts on a line.
func AddMessages(b *reading.Batch, data []byte, line int, f *format.File) {
	for len(data) > 0 {
		end, counted := nextMessage(data, true)
		row := b.AddLabelled(line, f.Label)
		line += reading.CountLines(reading.View(data[:end]))
		_, message, _ := bytes.Cut(data[:end:end], []byte("\n"))
		if !counted {
			message = unquoteFrom(message)
		}
		b.SetMail(row, message)
		if err := headerOf(data[:end]).apply(b, row, f); err != nil {
			b.Refuse(err)
		}
		data = data[end:]
	}
}

// unquoteFrom takes one ">" off lines such as ">From " and ">>From ", where a mailbox added it.
func unquoteFrom(message []byte) []byte {
	var out []byte
	copied := 0
	for at := 0; ; at++ {
		i := bytes.Index(message[at:], []byte("From "))
		if i < 0 {
			break
		}
		at += i
		if start := len(bytes.TrimRight(message[:at], ">")); start < at && (start == 0 || message[start-1] == '\n') {
			out, copied = append(slices.Grow(out, len(message)-copied), message[copied:start]...), start+1
		}
	}
	if copied == 0 {
		return message
	}
	return append(out, message[copied:]...)
}
