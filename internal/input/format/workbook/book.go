package workbook

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/input/format"
	"github.com/sluice/sluice/internal/input/reading"
)

// maxBytes bounds a part of a workbook unpacked, and a sheet as a table. They are held in memory.
const maxBytes = 1 << 30

// A book is an open workbook: a zip archive whose parts are XML.
type book struct {
	parts []*zip.File
	tabs  []tab
	// texts are those that cells refer to by number.
	texts   func() ([]string, error)
	display display
}

// A tab says where a sheet is.
type tab struct {
	name, part string
	hidden     bool
}

func open(f *format.File) (*book, error) {
	file, err := f.Stream.AsFile()
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, reading.Damaged("workbook's", err)
	}
	b := &book{parts: archive.File}
	if b.find("xl/workbook.xml") != nil {
		return b, b.readIndex()
	}
	if f.Extension() == ".ods" || f.Extension() == ".xlsb" || f.Extension() == ".numbers" {
		return nil, reading.Invalidf("is a %s workbook, which Sluice does not read: save it as .xlsx or as CSV UTF-8", f.Extension())
	}
	return nil, format.RefuseForeign("PK\x03\x04", "")
}

// readIndex finds the sheets, the texts and the styles.
func (b *book) readIndex() error {
	byID, byKind := map[string]string{}, map[string]string{}
	err := b.scan("xl/_rels/workbook.xml.rels", func(x *scanner) error {
		for range x.children("Relationship") {
			part, absolute := strings.CutPrefix(x.attribute("Target"), "/")
			if !absolute {
				part = path.Join("xl", part)
			}
			byID[x.attribute("Id")], byKind[path.Base(x.attribute("Type"))] = part, part
		}
		return nil
	})
	err = cmp.Or(err, b.scan("xl/workbook.xml", func(x *scanner) error {
		for range x.children("") {
			if x.name == "workbookPr" {
				b.display.from1904 = x.attribute("date1904") == "1" || x.attribute("date1904") == "true"
			}
			for range x.children("sheet") {
				hidden := cmp.Or(x.attribute("state"), "visible") != "visible"
				b.tabs = append(b.tabs, tab{unescape(x.attribute("name")), byID[x.attribute("id")], hidden})
			}
		}
		return nil
	}))
	b.texts = sync.OnceValues(func() (texts []string, err error) {
		if part := cmp.Or(byKind["sharedStrings"], "xl/sharedStrings.xml"); b.find(part) != nil {
			err = b.scan(part, func(x *scanner) error {
				for range x.children("si") {
					texts = append(texts, richText(x))
				}
				return nil
			})
		}
		return texts, err
	})
	if part := byKind["styles"]; err == nil && b.find(part) != nil {
		err = b.scan(part, b.display.readStyles)
	}
	return err
}

// find returns a part, or nil. Letter case does not count, and some writers use backslashes.
func (b *book) find(name string) *zip.File {
	at := slices.IndexFunc(b.parts, func(f *zip.File) bool { return strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name) })
	if at < 0 {
		return nil
	}
	return b.parts[at]
}

// scan unpacks a part, and calls read at its outermost element.
func (b *book) scan(name string, read func(*scanner) error) error {
	part := b.find(name)
	if part == nil {
		return reading.Invalidf("the workbook lacks its part %s: %s", reading.Quoted(name), saveAgain)
	}
	if part.UncompressedSize64 > maxBytes {
		return document.Errorf(document.Limit, "the workbook's %s holds more than 1 GiB: save the sheet as CSV UTF-8", path.Base(name))
	}
	content, err := unpack(part)
	if err == nil {
		x := newScanner(content)
		for range x.children("") {
			err = cmp.Or(err, read(x))
		}
		err = cmp.Or(x.err, err)
	}
	if err != nil {
		return reading.Invalidf("the workbook's %s is damaged (%v): %s", path.Base(name), err, saveAgain)
	}
	return nil
}

const saveAgain = "open it in a spreadsheet, and save it again"

func unpack(part *zip.File) ([]byte, error) {
	packed, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	content := make([]byte, part.UncompressedSize64, part.UncompressedSize64+1) // the lexer adds a byte
	if _, err = io.ReadFull(packed, content); err == nil {
		_, err = io.Copy(io.Discard, packed) // the checksum is tested at the end
	}
	return content, err
}
