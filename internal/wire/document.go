package wire

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	vector "github.com/segmentio/asm/utf8"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

func isUTF8(s string) bool {
	// The vector code is many times quicker, but a call of it takes as long as this many bytes.
	const short = 256
	if len(s) <= 16 { // such as a label or a word, for which any call is slow
		all := byte(0)
		for i := range len(s) {
			all |= s[i]
		}
		return all < utf8.RuneSelf || utf8.ValidString(s)
	}
	if len(s) < short {
		return utf8.ValidString(s)
	}
	return vector.Valid(bytesOf(s))
}

// ValidUTF8 makes s fit for a protobuf string. The fast encoder does not check,
// and most languages' decoders refuse a whole message for one invalid byte.
func ValidUTF8(s string) string {
	if isUTF8(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// A documentMessage is a Document with room for its parts, so that one value
// can stand for any number of documents in turn without allocating.
type documentMessage struct {
	message sluicev1.Document
	text    sluicev1.Document_Text
	rawText sluicev1.Document_RawText
	mail    sluicev1.Document_Mail
	fields  []*fieldMessage
}

type fieldMessage struct {
	message  sluicev1.Field
	text     sluicev1.Field_Text
	category sluicev1.Field_Category
	number   sluicev1.Field_Number
	time     sluicev1.Field_Time
	url      sluicev1.Field_Url
	ip       sluicev1.Field_Ip
}

func (d *documentMessage) set(doc *document.Document) *sluicev1.Document {
	m := &d.message
	m.Id, m.User, m.Vector = doc.ID, doc.User, doc.Vector
	switch {
	case len(doc.Mail) > 0:
		d.mail.Mail, m.Content = doc.Mail, &d.mail
	case doc.Text == "":
		m.Content = nil
	case isUTF8(doc.Text):
		d.text.Text, m.Content = doc.Text, &d.text
	default:
		d.rawText.RawText, m.Content = []byte(doc.Text), &d.rawText
	}
	m.Fields = m.Fields[:0]
	for i := range doc.Fields {
		if i == len(d.fields) {
			d.fields = append(d.fields, new(fieldMessage))
		}
		m.Fields = append(m.Fields, d.fields[i].set(&doc.Fields[i]))
	}
	return m
}

func (f *fieldMessage) set(field *document.Field) *sluicev1.Field {
	m := &f.message
	m.Name = field.Name
	switch field.Kind {
	case document.KindText:
		f.text.Text, m.Value = field.Text, &f.text
	case document.KindCategory:
		f.category.Category, m.Value = field.Text, &f.category
	case document.KindNumber:
		f.number.Number, m.Value = field.Number, &f.number
	case document.KindTime:
		f.time.Time, m.Value = field.Number, &f.time
	case document.KindURL:
		f.url.Url, m.Value = field.Text, &f.url
	case document.KindIP:
		f.ip.Ip, m.Value = field.Text, &f.ip
	default:
		m.Value = nil
	}
	return m
}

// DocumentToProto converts a document. Text that is not UTF-8 becomes raw_text.
func DocumentToProto(doc *document.Document) *sluicev1.Document {
	return new(documentMessage).set(doc)
}

// DocumentFromProto converts a document, which may be nil. The result shares
// memory with m.
func DocumentFromProto(m *sluicev1.Document) (doc document.Document) {
	if m == nil {
		return doc
	}
	doc.ID, doc.User = m.Id, m.User
	switch content := m.Content.(type) {
	case *sluicev1.Document_Text:
		doc.Text = content.Text
	case *sluicev1.Document_RawText:
		doc.Text = unsafe.String(unsafe.SliceData(content.RawText), len(content.RawText))
	case *sluicev1.Document_Mail:
		doc.Mail = content.Mail
	}
	if len(m.Vector) > 0 {
		doc.Vector = m.Vector
	}
	if len(m.Fields) > 0 {
		doc.Fields = make([]document.Field, len(m.Fields))
		for i, field := range m.Fields {
			doc.Fields[i] = fieldFromProto(field)
		}
	}
	return doc
}

func fieldFromProto(m *sluicev1.Field) document.Field {
	switch value := m.GetValue().(type) {
	case *sluicev1.Field_Text:
		return document.Text(m.Name, value.Text)
	case *sluicev1.Field_Category:
		return document.Category(m.Name, value.Category)
	case *sluicev1.Field_Number:
		return document.Number(m.Name, value.Number)
	case *sluicev1.Field_Time:
		return document.Field{Name: m.Name, Kind: document.KindTime, Number: value.Time}
	case *sluicev1.Field_Url:
		return document.URL(m.Name, value.Url)
	case *sluicev1.Field_Ip:
		return document.IP(m.Name, value.Ip)
	}
	return document.Field{Name: m.GetName()}
}

type exampleMessage struct {
	message  sluicev1.Example
	document documentMessage
}

func (e *exampleMessage) set(example *document.Example) *sluicev1.Example {
	m := &e.message
	m.Document = e.document.set(&example.Document)
	m.Labels, m.Weight, m.Correction = example.Labels, example.Weight, example.Correction
	return m
}

// ExampleToProto converts an example.
func ExampleToProto(example *document.Example) *sluicev1.Example {
	return new(exampleMessage).set(example)
}

// ExampleFromProto converts an example. The result shares memory with m.
func ExampleFromProto(m *sluicev1.Example) document.Example {
	return document.Example{Document: DocumentFromProto(m.Document), Labels: m.Labels, Weight: m.Weight, Correction: m.Correction}
}

// ColumnsToProto converts a model's remembered columns.
func ColumnsToProto(c document.Columns) *sluicev1.Columns {
	return &sluicev1.Columns{
		Label: c.Label, Text: c.Text, Id: c.ID, Fields: c.Fields, User: c.User, Weight: c.Weight, Vector: c.Vector,
	}
}

// ColumnsFromProto converts a model's remembered columns, which may be nil.
func ColumnsFromProto(m *sluicev1.Columns) document.Columns {
	return document.Columns{
		Label: m.GetLabel(), Text: m.GetText(), ID: m.GetId(), Fields: m.GetFields(),
		User: m.GetUser(), Weight: m.GetWeight(), Vector: m.GetVector(),
	}
}
