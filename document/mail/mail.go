// Package mail turns an RFC 822 message into a document's text and fields, and
// writes a prediction into a message's header.
package mail

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"

	"github.com/sluice/sluice/document"
)

// The fields that Fill adds. Models learn under these names.
const (
	FieldSubject    = "subject"
	FieldSender     = "sender"     // the From address and its domains
	FieldHeader     = "header"     // the words of the addressing and routing headers
	FieldLink       = "link"       // the hosts of links and their domains
	FieldAttachment = "attachment" // media types and file name extensions
	FieldStructure  = "structure"  // how the message is built: part types, charsets, encodings
)

var fieldNames = [...]string{FieldLink, FieldHeader, FieldStructure, FieldSender, FieldSubject, FieldAttachment}

// Bounds on the work for one message, which also keep it within a document's limits.
const (
	maxText       = 1 << 20
	maxEncoded    = 4 * maxText // of all text parts together
	maxHeader     = 256 << 10
	maxFieldBytes = 2 << 10
	maxValues     = 64 // of one field
	maxParts      = 256
	maxDepth      = 16
)

// Fill decodes doc.Mail into doc.Text and doc.Fields, and clears it. Whatever
// cannot be decoded is read as it stands, so a malformed message still gets a score.
func Fill(doc *document.Document) {
	raw := doc.Mail
	doc.Mail = nil
	if len(raw) == 0 {
		return
	}
	d := decoders.Get().(*decoder)
	defer d.release()
	header, body := d.split(raw)
	d.addHeader(header)
	d.addPart(header, bytes.NewReader(body), 0)
	if d.leaves == 0 { // it claims parts, but its boundary never comes
		d.addText(body)
	}
	doc.Text = string(d.text)
	d.addLinks(doc.Text)
	doc.Fields = slices.Concat(doc.Fields, d.fields)
}

type decoder struct {
	text   []byte
	fields []document.Field
	// values has those of each of fieldNames.
	values [len(fieldNames)][]string

	parts, leaves, encodedBytes int

	// Working memory, which would otherwise be ten times the message.
	unfolded, visible []byte
	encoded, decoded  bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func (d *decoder) release() {
	clear(d.fields)
	for i, values := range d.values {
		clear(values)
		d.values[i] = values[:0]
	}
	d.text, d.fields, d.parts, d.leaves, d.encodedBytes = d.text[:0], d.fields[:0], 0, 0, 0
	if cap(d.text)+cap(d.visible)+d.encoded.Cap()+d.decoded.Cap() <= maxText {
		decoders.Put(d)
	}
}

func (d *decoder) addText(text []byte) {
	if room := maxText - len(d.text) - 1; room > 0 {
		d.text = append(append(d.text, text[:min(len(text), room)]...), '\n')
	}
}

// add keeps a field, once for each value.
func (d *decoder) add(f document.Field) {
	if f.Text = f.Text[:min(len(f.Text), maxFieldBytes)]; !utf8.ValidString(f.Text) {
		f.Text = strings.ToValidUTF8(f.Text, " ")
	}
	f.Text = strings.TrimSpace(f.Text)
	if values := d.valuesOf(f.Name); f.Text != "" && len(*values) < maxValues && !slices.Contains(*values, f.Text) {
		*values, d.fields = append(*values, f.Text), append(d.fields, f)
	}
}

func (d *decoder) valuesOf(name string) *[]string {
	return &d.values[slices.Index(fieldNames[:], name)]
}

// split separates header and body. A line that is no header goes to the text, where a
// parser would give up. Only the headers that something reads are kept.
func (d *decoder) split(raw []byte) (header, []byte) {
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	if bytes.IndexByte(raw, '\n') < 0 {
		raw = bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
	}
	if bytes.HasPrefix(raw, []byte("From ")) {
		_, raw, _ = bytes.Cut(raw, []byte("\n"))
	}
	h, values, size := header{lines: make([]headerLine, 0, 32)}, d.unfolded[:0], 0
	inField, wanted := false, ""
	for line := range bytes.Lines(raw) {
		raw = raw[len(line):]
		if line[0] <= '\r' && len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		starts := line[0] != ' ' && line[0] != '\t'
		if starts {
			name := fieldName(line)
			inField, wanted = name != nil, readName(name)
		}
		if !inField {
			d.addText(line)
		} else if wanted != "" && size+len(line) <= maxHeader {
			if size += len(line); starts {
				_, line, _ = bytes.Cut(line, []byte(":"))
				h.lines = append(h.lines, headerLine{wanted, len(values), len(values)})
			}
			values = h.unfold(values, line)
		}
	}
	h.values, d.unfolded = string(values), values
	return h, raw
}

// fieldName returns the name of the header that line starts, or nil.
func fieldName(line []byte) []byte {
	end := 0
	for end < len(line) && line[end] > ' ' && line[end] <= '~' && line[end] != ':' {
		end++
	}
	if rest := trimBlanks(line[end:]); end == 0 || len(rest) == 0 || rest[0] != ':' {
		return nil
	}
	return line[:end]
}

func (d *decoder) addPart(header interface{ Get(name string) string }, body io.Reader, depth int) {
	if d.parts++; depth > maxDepth {
		return
	}
	mediaType, params := parseValue(header.Get("Content-Type"))
	if !strings.Contains(mediaType, "/") {
		mediaType = "text/plain"
	}
	d.add(document.Category(FieldStructure, mediaType))
	d.add(document.Category(FieldStructure, strings.ToLower(params["charset"])))
	d.add(document.Category(FieldStructure, strings.ToLower(header.Get("Content-Transfer-Encoding"))))

	if strings.HasPrefix(mediaType, "multipart/") {
		for parts := textproto.NewMultipartReader(body, params["boundary"]); d.parts < maxParts; {
			part, err := parts.NextPart()
			if err != nil {
				break
			}
			d.addPart(&part.Header, part, depth+1)
		}
		return
	}
	d.leaves++
	disposition, _ := parseValue(header.Get("Content-Disposition"))
	name := cmp.Or(fileName(header.Get("Content-Disposition"), "filename"), fileName(header.Get("Content-Type"), "name"))
	readable := strings.HasPrefix(mediaType, "text/") || mediaType == "message/rfc822"
	if !readable || disposition == "attachment" || name != "" {
		d.add(document.Category(FieldAttachment, mediaType))
		d.add(document.Category(FieldAttachment, strings.ToLower(path.Ext(decodeWords(name)))))
	}
	if !readable {
		return
	}
	switch content := d.decodeBody(header.Get("Content-Transfer-Encoding"), body); mediaType {
	case "text/html":
		d.addHTML(pageToUTF8(toUTF8(content, params["charset"])))
	case "message/rfc822":
		inner, innerBody := d.split(bytes.Clone(content))
		d.addText([]byte(decodeWords(inner.Get("Subject"))))
		d.addPart(inner, bytes.NewReader(innerBody), depth+1)
	default:
		d.addText(toUTF8(content, params["charset"]))
	}
}

// decodeBody undoes the transfer encoding, as far as it holds.
// Its result is valid until its next call.
func (d *decoder) decodeBody(encoding string, body io.Reader) []byte {
	d.encoded.Reset()
	d.decoded.Reset()
	_, _ = d.encoded.ReadFrom(io.LimitReader(body, int64(maxEncoded-d.encodedBytes))) // a part may be cut short
	encoded := d.encoded.Bytes()
	d.encodedBytes += len(encoded)
	if encoding == "" || strings.EqualFold(encoding, "7bit") || strings.EqualFold(encoding, "8bit") {
		return encoded
	}
	var plain message.Header
	plain.Set("Content-Transfer-Encoding", encoding)
	entity, _ := message.New(plain, bytes.NewReader(encoded)) // an unknown encoding is left as it is
	if _, err := d.decoded.ReadFrom(entity.Body); err != nil && d.decoded.Len() < len(encoded)/2 {
		d.decoded.Write(encoded)
	}
	return d.decoded.Bytes()
}

// parseValue reads a header such as Content-Type. Mail programs often leave a
// parameter's quotes out, which the strict parser refuses.
func parseValue(value string) (string, map[string]string) {
	if value == "" {
		return "", nil
	}
	if main, params, err := mime.ParseMediaType(value); err == nil {
		return main, params
	}
	return parseLoosely(value)
}

func parseLoosely(value string) (string, map[string]string) {
	main, rest, _ := strings.Cut(value, ";")
	params := map[string]string{}
	for param := range strings.SplitSeq(rest, ";") {
		key, text, _ := strings.Cut(param, "=")
		params[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(text, " \t\"'")
	}
	main, _, _ = strings.Cut(strings.TrimSpace(main), " ")
	return strings.ToLower(main), params
}

// fileName returns a parameter of a header. RFC 2231 may split it into numbered pieces and
// escape it in any charset, of which the strict parser knows only two.
func fileName(value, key string) string {
	if lower := strings.ToLower(value); !strings.Contains(lower, key) {
		return ""
	} else if !strings.Contains(lower, key+"*") {
		_, params := parseValue(value)
		return params[key]
	}
	_, params := parseLoosely(value)
	name := params[key+"*"]
	for i := range len(params) {
		piece := key + "*" + strconv.Itoa(i)
		name += params[piece] + params[piece+"*"]
	}
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}
