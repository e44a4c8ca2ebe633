// Package mail turns an RFC 822 message into a document's text and fields.
package mail

import (
	"bytes"
	"io"
	"path"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // decodes the charsets that messages declare

	"github.com/sluice/sluice/document"
)

// Bounds on what one message can give, so that any message fits a document's limits.
const (
	maxText  = 1 << 20
	maxParts = 256
	maxDepth = 16
)

// Fill decodes doc.Mail into doc.Text and doc.Fields, and clears it. Whatever
// cannot be decoded is read as it stands, so a malformed message still gets a score.
func Fill(doc *document.Document) {
	raw := doc.Mail
	doc.Mail = nil
	if len(raw) == 0 {
		return
	}
	var d decoder
	d.message(raw)
	doc.Text = string(d.text[:min(len(d.text), maxText)])
	doc.Fields = append(doc.Fields[:len(doc.Fields):len(doc.Fields)], d.fields...)
}

type decoder struct {
	text   []byte
	fields []document.Field
	parts  int
}

func (d *decoder) message(raw []byte) {
	if bytes.HasPrefix(raw, []byte("From ")) {
		_, raw, _ = bytes.Cut(raw, []byte("\n"))
	}
	entity, _ := message.Read(bytes.NewReader(raw))
	if entity == nil {
		d.text = append(d.text, raw[:min(len(raw), maxText)]...)
		return
	}
	subject, _ := entity.Header.Text("Subject")
	from, _ := entity.Header.Text("From")
	d.fields = append(d.fields, document.Text("subject", subject), document.Text("from", from))
	d.part(entity, 0)
}

func (d *decoder) part(entity *message.Entity, depth int) {
	if d.parts++; d.parts > maxParts || depth > maxDepth {
		return
	}
	if parts := entity.MultipartReader(); parts != nil {
		for d.parts <= maxParts {
			part, _ := parts.NextPart()
			if part == nil {
				break
			}
			d.part(part, depth+1)
		}
		return
	}
	mediaType, params, _ := entity.Header.ContentType()
	if !strings.HasPrefix(mediaType, "text/") {
		d.fields = append(d.fields, document.Category("attachment", mediaType+path.Ext(params["name"])))
		return
	}
	body, _ := io.ReadAll(io.LimitReader(entity.Body, int64(max(0, maxText-len(d.text)))))
	d.text = append(append(d.text, body...), '\n')
}
