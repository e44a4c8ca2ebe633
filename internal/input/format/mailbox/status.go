package mailbox

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
)

// ErrDeleted leaves out a message that its mailbox holds only until it is next compacted.
// One that was moved to Junk is such a message in the inbox.
const ErrDeleted = reading.Omission("it is marked as deleted")

var errNoLabel = reading.Invalidf("is mail without a label: write LABEL=PATH, such as spam=Junk.mbox")

const (
	gmailLabels = "X-Gmail-Labels"
	// Bits of X-Mozilla-Status and X-Mozilla-Status2.
	mozillaExpunged    = 0x8
	mozillaIMAPDeleted = 0x200000
)

// A header is the start of a message in an mbox, from its envelope line to its first empty line.
type header string

func headerOf(message []byte) header {
	end := 0
	for line := range bytes.Lines(message) {
		if end += len(line); len(line) <= 2 && len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
	}
	return header(reading.View(message[:end]))
}

// get returns the first field of a name, which is the mail program's own, on one line.
func (h header) get(name string) string {
	at := indexAtLineStart(string(h), name+":")
	if at < 0 {
		return ""
	}
	value := ""
	for line := range strings.Lines(string(h[at+len(name)+1:])) {
		if value != "" && line[0] != ' ' && line[0] != '\t' {
			break
		}
		value += line
	}
	return strings.Join(strings.Fields(value), " ")
}

func (h header) hasBit(name string, bit uint64) bool {
	bits, _ := strconv.ParseUint(cmp.Or(h.get(name), "0"), 16, 32)
	return bits&bit != 0
}

// apply follows what a mail program has noted in a message: that it is deleted, or its labels.
func (h header) apply(b *reading.Batch, row int, f *format.File) error {
	if h.hasBit("X-Mozilla-Status", mozillaExpunged) || h.hasBit("X-Mozilla-Status2", mozillaIMAPDeleted) {
		return ErrDeleted
	}
	o, given := f.Options, f.Label != "" && !f.LabelFromFolder
	if !o.Labelled && !o.LabelOptional || given && o.RawLabels {
		return nil
	}
	labels := h.gmailLabels()
	switch name := strings.ToLower(f.Label); {
	case given && slices.Equal(labels, []string{"Spam"}) && !strings.Contains(name, "spam") && !strings.Contains(name, "junk"):
		return reading.Omission("Gmail has it as spam; --raw-labels takes it all the same")
	case given || labels == nil && (f.Label != "" || !o.Labelled):
		return nil
	case labels == nil:
		return reading.Omission("it has no label in Gmail")
	case slices.Contains(labels, "Trash"):
		return ErrDeleted
	}
	values := make([]columns.Value, len(labels))
	for i, label := range labels {
		values[i] = columns.Value{Text: label, Kind: columns.Typed}
	}
	return columns.SetLabels(&b.Batch, row, values, o)
}

// gmailLabels returns Spam, or else the labels that the user made, or else where the message lies.
func (h header) gmailLabels() []string {
	list := h.get(gmailLabels)
	if list == "" {
		return nil
	}
	if decoded, err := new(mime.WordDecoder).DecodeHeader(list); err == nil {
		list = decoded
	}
	r := csv.NewReader(strings.NewReader(list))
	r.LazyQuotes, r.TrimLeadingSpace = true, true
	all, _ := r.Read() // with lazy quotes, any line is a row
	var own, place []string
	for _, label := range all {
		switch label {
		case "Spam":
			return []string{label}
		case "Inbox", "Archived", "Sent", "Drafts", "Chat":
			if place == nil || label == "Inbox" {
				place = []string{label}
			}
		case "", "Opened", "Unread", "Important", "Starred", "Snoozed":
		default:
			if !strings.HasPrefix(label, "Category ") && !strings.HasPrefix(label, "IMAP_") {
				own = append(own, label)
			}
		}
	}
	if own == nil {
		return place
	}
	return own
}
