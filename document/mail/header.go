package mail

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/document"
)

// Only the headers listed here are read. Any other might hold a spam filter's
// verdict, or the folder that the message was filed in.
var (
	wordHeaders = []string{
		"From", "Sender", "Reply-To", "Return-Path", "To", "Cc", "Message-Id",
		"X-Mailer", "User-Agent", "Precedence", "X-Priority", "List-Id", "Received",
	}
	// These count by being there.
	markerHeaders = []string{"In-Reply-To", "References", "List-Unsubscribe", "List-Id", "Mime-Version", "Reply-To", "Cc", "Organization"}
	readHeaders   = slices.Concat(wordHeaders, markerHeaders, []string{"Subject", "Content-Type", "Content-Transfer-Encoding", "Content-Disposition"})
)

// readName returns the spelling of a name in readHeaders, or "".
func readName(name []byte) string {
	for _, read := range readHeaders {
		if len(read) == len(name) && read[0] == name[0]&^0x20 && strings.EqualFold(read, string(name)) {
			return read
		}
	}
	return ""
}

// A header has those of a message's fields that are read, in their order.
type header struct {
	lines  []headerLine
	values string
}

// A headerLine is a name of readHeaders, and the place of its value.
type headerLine struct {
	name       string
	start, end int
}

// unfold continues the last value, which ends values, with a line.
func (h header) unfold(values, line []byte) []byte {
	line = trimBlanks(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))
	if len(line) == 0 || len(h.lines) == 0 {
		return values
	}
	last := &h.lines[len(h.lines)-1]
	if last.end > last.start {
		values = append(values, ' ')
	}
	values = append(values, line...)
	last.end = len(values)
	return values
}

// trimBlanks is bytes.Trim for spaces and tabs, without the set that it builds on each call.
func trimBlanks(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	for len(b) > 0 && (b[len(b)-1] == ' ' || b[len(b)-1] == '\t') {
		b = b[:len(b)-1]
	}
	return b
}

func (h header) all(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range h.lines {
			if line.name == name && !yield(h.values[line.start:line.end]) {
				return
			}
		}
	}
}

// Get returns the first value of a name.
func (h header) Get(name string) string {
	for value := range h.all(name) {
		return value
	}
	return ""
}

func (d *decoder) addHeader(header header) {
	subject := withoutVerdict(decodeWords(header.Get("Subject")))
	d.add(document.Text(FieldSubject, subject))
	d.addText([]byte(subject))
	d.addSender(header.Get("From"))
	for _, name := range wordHeaders {
		for value := range header.all(name) {
			if name == "Received" {
				if strings.Contains(value, "SpamAssassin") {
					continue // it adds one to spam alone
				}
				value, _, _ = strings.Cut(value, ";") // the rest is a date
			}
			d.add(document.Text(FieldHeader, decodeWords(value)))
		}
	}
	for _, name := range markerHeaders {
		if slices.ContainsFunc(header.lines, func(line headerLine) bool { return line.name == name }) {
			d.add(document.Category(FieldStructure, strings.ToLower(name)))
		}
	}
}

// addSender takes the last address, because a display name may pose as another.
func (d *decoder) addSender(from string) {
	if open := strings.LastIndexByte(from, '<'); open >= 0 {
		from, _, _ = strings.Cut(from[open+1:], ">")
	}
	for word := range strings.FieldsSeq(strings.ToLower(from)) {
		if _, domain, found := strings.Cut(word, "@"); found {
			d.add(document.Category(FieldSender, word))
			d.addHost(FieldSender, domain)
			return
		}
	}
}

// withoutVerdict drops a tag such as "***SPAM***" or "[SPAM]" that a filter put before a subject.
func withoutVerdict(subject string) string {
	rest := strings.TrimLeft(subject, "*[{( ")
	if len(rest) == len(subject) || len(rest) < 4 || !strings.EqualFold(rest[:4], "spam") {
		return subject
	}
	end := strings.IndexAny(rest, "*]})")
	if end < 0 || strings.Trim(rest[4:end], " ?:(=.0123456789") != "" {
		return subject
	}
	return strings.TrimLeft(rest[end:], "*]}) ")
}
