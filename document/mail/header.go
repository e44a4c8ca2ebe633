package mail

import (
	"slices"
	"strings"

	"github.com/emersion/go-message"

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

func isRead(name []byte) bool {
	return slices.ContainsFunc(readHeaders, func(read string) bool { return len(read) == len(name) && strings.EqualFold(read, string(name)) })
}

func (d *decoder) addHeader(header message.Header) {
	subject := withoutVerdict(decodeWords(header.Get("Subject")))
	d.add(document.Text(FieldSubject, subject))
	d.addText([]byte(subject))
	d.addSender(header.Get("From"))
	for _, name := range wordHeaders {
		for _, value := range header.Values(name) {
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
		if header.Has(name) {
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
