package workbook

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/input/reading"
)

// A display turns cells' values into what a spreadsheet shows. A whole date is the exception:
// it becomes ISO 8601, since 01/02/24 could be read in several ways.
type display struct {
	styles   []style
	from1904 bool
	// grouped says that some number is shown with a comma between its thousands.
	grouped bool
	// scratch is a workbook with one cell, in which the library applies a style.
	scratch *excelize.File
}

// A style is a number format: one of Excel's own, or a code.
type style struct {
	builtIn int
	code    string
	// layout is set for a date.
	layout string
	// id is its number in the scratch workbook, once it has one.
	id int
}

// Built-in formats that show a value as it is.
const general, asText = 0, 49

func (d *display) readStyles(x *scanner) error {
	codes := map[string]string{}
	for range x.children("") {
		switch x.name {
		case "numFmts":
			for range x.children("numFmt") {
				codes[x.attribute("numFmtId")] = unescape(x.attribute("formatCode"))
			}
		case "cellXfs":
			for range x.children("xf") {
				d.styles = append(d.styles, newStyle(x.attribute("numFmtId"), codes))
			}
		}
	}
	return nil
}

// literals are the parts of a code that stand for themselves, or for a colour or a locale.
var literals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

func newStyle(id string, codes map[string]string) style {
	code, custom := codes[id]
	if !custom {
		n, _ := strconv.Atoi(id)
		switch n {
		case asText:
			return style{}
		case 14, 15, 30, 31: // the last two are East Asian
			return style{builtIn: n, layout: time.DateOnly}
		case 22:
			return style{builtIn: n, layout: time.DateTime}
		}
		return style{builtIn: n}
	}
	parts := strings.ToLower(literals.ReplaceAllString(code, ""))
	switch {
	case code == "@" || strings.EqualFold(code, "general"):
		return style{}
	case !strings.Contains(parts, "y") || !strings.Contains(parts, "d"):
		return style{code: code}
	case strings.Contains(parts, "h"):
		return style{code: code, layout: time.DateTime}
	}
	return style{code: code, layout: time.DateOnly}
}

// show gives each number the value that it shows. A text's format would only pad or decorate it.
func (d *display) show(cells []cell) (err error) {
	for i := 0; i < len(cells) && err == nil; i++ {
		c, s := &cells[i], &style{}
		if c.style >= 0 && int(c.style) < len(d.styles) {
			s = &d.styles[c.style]
		}
		if c.kind == numberCell {
			c.value, err = d.number(c.value, s)
		}
	}
	return err
}

func (d *display) number(written string, s *style) (string, error) {
	plain := s.builtIn == general && s.code == ""
	if plain && reading.IsDigits(written) {
		return written, nil
	}
	x, err := strconv.ParseFloat(written, 64)
	switch {
	case err != nil:
		return written, nil
	case plain:
		return strconv.FormatFloat(x, 'G', 15, 64), nil // Excel's precision
	case s.layout != "" && x >= 1 && x <= lastDay:
		date, err := excelize.ExcelDateToTime(x, d.from1904)
		return date.Format(s.layout), err
	}
	shown, err := d.apply(s, x)
	d.grouped = d.grouped || strings.Contains(shown, ",")
	return shown, err
}

// lastDay is the end of the year 9999.
const lastDay = 2_958_465

// apply has the library format a value, which it does only for a cell.
func (d *display) apply(s *style, value float64) (string, error) {
	const sheet = "Sheet1"
	if d.scratch == nil {
		d.scratch = excelize.NewFile()
		if err := d.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &d.from1904}); err != nil {
			return "", err
		}
	}
	if s.id == 0 {
		wanted := &excelize.Style{NumFmt: s.builtIn}
		if s.code != "" {
			wanted.CustomNumFmt = &s.code
		}
		var err error
		if s.id, err = d.scratch.NewStyle(wanted); err != nil {
			return "", err
		}
	}
	err := cmp.Or(d.scratch.SetCellValue(sheet, "A1", value), d.scratch.SetCellStyle(sheet, "A1", "A1", s.id))
	shown, getErr := d.scratch.GetCellValue(sheet, "A1")
	return shown, cmp.Or(err, getErr)
}
