package input

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestWorkbooks(t *testing.T) {
	book := excelize.NewFile()
	for sheet, rows := range map[string][][]any{
		"Week 1": {{"Tickets"}, {}, {"Label", "Text", "n"}, {true, "two\nlines, \"quoted\"", 1.5}, {2, "short"}},
		"Week 2": {{"label", "text"}, {"a", "x\ny\nz"}, {nil, "no label"}},
	} {
		_, _ = book.NewSheet(sheet)
		for i, row := range rows {
			_ = book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row)
		}
	}
	saved, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	sheet := func(name string) Options { return with(learning, func(o *Options) { o.Sheet = name }) }
	content := saved.String()
	spoiled := func(old, damage string) string {
		parts, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
		if err != nil {
			t.Fatal(err)
		}
		var files []string
		for _, part := range parts.File {
			text, _ := fs.ReadFile(parts, part.Name)
			files = append(files, part.Name, strings.Replace(string(text), old, damage, 1))
		}
		return zipped(files...)
	}
	runCases(t, []readCase{
		{"several sheets", "a.xlsx", content, learning, nil, of(`"Week 1"`, `"Week 2"`, "--sheet")},
		{"one chosen", "-", content, sheet("week 1"), of("TRUE|two\nlines, \"quoted\"", "2|short"), nil},
		{"an error names the row", "a.xlsx", content, sheet("Week 2"), nil, of("line 3", "blank")},
		{"malformed after some rows", "a.xlsx", spoiled(`<row r="5"`, "\x01"+`<row r="5"`), sheet("Week 1"), nil, of("damaged", "save it again")},
		{"a cell without a place", "a.xlsx", spoiled(`r="A5"`, `r="5A"`), sheet("Week 1"), nil, of("damaged", "5A")},
		{"an element left open", "a.xlsx", spoiled(`</row>`, ``), sheet("Week 1"), nil, of("damaged", "out of turn")},
		{"rows out of order", "a.xlsx", spoiled(`<row r="5"`, `<row r="1"`), sheet("Week 1"), nil, of("damaged", "follows row 4")},
		{"a text that is not there", "a.xlsx", spoiled(`t="s"><v>`, `t="s"><v>99`), sheet("Week 1"), nil, of("damaged", "row 1")},
		{"no such sheet", "a.xlsx", content, sheet("Week 3"), nil, of(`"Week 1"`)},
		{"cut short", "a.xlsx", content[:len(content)/2], learning, nil, of("cut short")},
	})
	if rows, err := drain(open(t, "a.xlsx", fixture(t, "tickets.xlsx"), learning)); err != nil || len(rows) != 12 || !slices.Equal(rows[:4], byTeam) {
		t.Errorf("another program's workbook: %q, %v", rows, err)
	}
}

// handMade is a workbook as small libraries write it, with prefixes and a hidden sheet.
func handMade(rows string) string {
	return zipped("xl/workbook.xml", `<?xml version="1.0"?><x:workbook><x:sheets><x:sheet name="Lists" state="hidden" r:id="a"/>
		<x:sheet name="R&amp;D" r:id='b'/></x:sheets></x:workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Target="lists.xml"/><Relationship Id="b" Target="/xl/Data.xml"/>
		<Relationship Id="c" Type="http://example.com/sharedStrings" Target="texts.xml"/></Relationships>`,
		"xl/lists.xml", `<worksheet><sheetData><row><c><v>1</v></c></row></sheetData></worksheet>`,
		"xl/texts.xml", "\ufeff"+`<sst><si><t>label</t></si><si><t>text</t></si><si/><si><r><rPr><b/></rPr><t>bo</t></r><r><t>ld</t></r><rPh><t>guide</t></rPh></si></sst>`,
		"xl/data.xml", `<x:worksheet><x:sheetData><x:row><x:c t="s"><x:v>0</x:v></x:c><x:c t="s"><x:v>1</x:v></x:c></x:row>`+rows+`</x:sheetData></x:worksheet>`)
}

func TestAWorkbooksTexts(t *testing.T) {
	var cases []readCase
	for cell, want := range map[string]string{
		`<c t="s"><v>3</v></c>`: "bold",
		`<c t="inlineStr"><is><t>a &amp;lt; b &#233;<!-- note --><![CDATA[<&amp;>]]></t></is></c>`: "a &lt; b é<&amp;>",
		`<c t="inlineStr"><is><t>a_x0009_b _x005F_x0041_</t></is></c>`:                             "a\tb _x0041_",
		`<c t="inlineStr"><is><t>_xD83D__xDE00__x0021_</t></is></c>`:                               "😀!",
		"<c t='inlineStr'><is><t>a\r\nb</t></is></c>":                                              "a\nb",
		`<c t="str"><f>A1&amp;"x"</f><v>worked out</v></c>`:                                        "worked out",
		`<c r="B2"><v>0.30000000000000004</v></c>`:                                                 "0.3",
		`<c s="7"><v>12345678901234567890</v></c><c r="D2" t="s"><v>2</v></c>`:                     "12345678901234567890",
	} {
		cases = append(cases, readCase{cell, "a.xlsx", handMade(`<row> <c t="b"><v>0</v></c> ` + cell + `</row>`), learning, of("FALSE|" + want), nil})
	}
	runCases(t, cases)
}

func TestAWorkbooksNumbersAreAsShownButForWholeDates(t *testing.T) {
	at := time.Date(2024, 2, 1, 13, 5, 9, 0, time.UTC)
	code := func(code string) excelize.Style { return excelize.Style{CustomNumFmt: &code} }
	for _, from1904 := range []bool{false, true} {
		book := excelize.NewFile()
		_ = book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})
		_ = book.SetSheetRow("Sheet1", "A1", &[]any{"label", "text"})
		var want []string
		for i, c := range []struct {
			value any
			style excelize.Style
			want  string
		}{
			{at, excelize.Style{NumFmt: 14}, "2024-02-01"},
			{at, excelize.Style{NumFmt: 22}, "2024-02-01 13:05:09"},
			{at, code(`dd/mm/yy\ h:mm AM/PM`), "2024-02-01 13:05:09"},
			{at, code(`[$-409]mmmm d"th", yyyy;@`), "2024-02-01"},
			{at, code("dddd"), "Thursday"},
			{0.256, excelize.Style{NumFmt: 10}, "25.60%"},
			{1234.5, code(`#,##0.00 "yd"`), "1,234.50 yd"},
			{42, code("00000"), "00042"},
			{1.5, excelize.Style{NumFmt: 49}, "1.5"},
		} {
			place := fmt.Sprint("B", i+2)
			style, _ := book.NewStyle(&c.style)
			_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{"a", c.value})
			_ = book.SetCellStyle("Sheet1", place, place, style)
			want = append(want, "a|"+c.want)
		}
		saved, err := book.WriteToBuffer()
		if err != nil {
			t.Fatal(err)
		}
		runCases(t, []readCase{{fmt.Sprint("from 1904: ", from1904), "a.xlsx", saved.String(), learning, want, nil}})
	}
}

func TestNotesBesideATableAreNoQuestion(t *testing.T) {
	saved := func(notes int) string {
		book := excelize.NewFile()
		for row := range notes {
			_ = book.SetCellValue("Sheet1", fmt.Sprint("A", row+1), "Exported on Monday")
		}
		_, _ = book.NewSheet("Data")
		thousands, _ := book.NewStyle(&excelize.Style{NumFmt: 3})
		for i, row := range [][]any{{"label", "amount"}, {"a", 1234}, {"b", 5678}} {
			_ = book.SetSheetRow("Data", fmt.Sprint("A", i+1), &row)
		}
		_ = book.SetCellStyle("Data", "B2", "B3", thousands)
		file, _ := book.WriteToBuffer()
		return file.String()
	}
	want, err := drain(open(t, "a.csv", "label,amount\na,1234\nb,5678\n", learning))
	if err != nil {
		t.Fatal(err)
	}
	runCases(t, []readCase{
		{"notes", "a.xlsx", saved(2), learning, want, nil},
		{"texts, perhaps", "a.xlsx", saved(3), learning, nil, of("--sheet")},
		{"a label with a NUL after it", "a.csv", "label,amount\na\x00,1234\nb,5678\n", learning, want, nil},
		{"only a header", "a.csv", "label,amount,size\n", learning, nil, of("no rows")},
	})
}
