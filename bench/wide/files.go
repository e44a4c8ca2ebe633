package main

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/document"
)

// A format is a way to save a workload.
type format struct {
	file  string
	write func(w lab.Workload, path string) error
}

var (
	jsonLines = format{"input.jsonl", func(w lab.Workload, path string) error { return w.Write(path, lab.JSONLines) }}
	gzipped   = compressed("input.jsonl.gz", func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
	zstandard = compressed("input.jsonl.zst", func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) })
	columnar  = format{"input.parquet", writeParquet}
	workbook  = format{"input.xlsx", writeWorkbook}
	tickets   = table("tickets.csv", "id,text,label", func(w lab.Workload) []document.Example { return withIDs(w.Examples()) })
	visitLog  = table("log.csv", "at,page,client,proxy,label", func(w lab.Workload) []document.Example { return asVisits(w.Examples()) })
)

func compressed(file string, compress func(io.Writer) (io.WriteCloser, error)) format {
	return format{file, func(w lab.Workload, path string) error {
		return lab.WriteFile(path, func(out *bufio.Writer) error {
			packed, err := compress(out)
			if err != nil {
				return err
			}
			for label, text := range w.Lines(lab.JSONLines) {
				_, _ = io.WriteString(packed, label+text) // Close reports a failure
			}
			return packed.Close()
		})
	}}
}

func writeParquet(w lab.Workload, path string) error {
	type row struct {
		Label string `parquet:"label,dict"`
		Text  string `parquet:"text,plain,snappy"`
	}
	var rows []row
	for example := range w.All() {
		rows = append(rows, row{example.Labels[0], example.Text})
	}
	return parquet.WriteFile(path, rows)
}

// table is CSV with each example's id, text, fields and label, as far as it has them.
func table(file, header string, examples func(lab.Workload) []document.Example) format {
	return format{file, func(w lab.Workload, path string) error {
		return lab.WriteFile(path, func(out *bufio.Writer) error {
			rows := [][]string{strings.Split(header, ",")}
			for _, e := range examples(w) {
				var row []string
				if e.ID != "" {
					row = []string{e.ID, e.Text}
				}
				for _, f := range e.Fields {
					row = append(row, f.Value())
				}
				rows = append(rows, append(row, e.Labels[0]))
			}
			return csv.NewWriter(out).WriteAll(rows)
		})
	}}
}

// writeWorkbook saves what Excel would: shared strings, and numbers that a style shows as dates and amounts.
func writeWorkbook(w lab.Workload, path string) error {
	const sheet, twoDecimals = "Sheet1", 4
	book, start := excelize.NewFile(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	amount, err := book.NewStyle(&excelize.Style{NumFmt: twoDecimals})
	err = cmp.Or(err, book.SetColStyle(sheet, "D", amount), book.SetSheetRow(sheet, "A1", &[]any{"label", "text", "opened", "amount"}))
	for i, e := range w.Examples() {
		row := []any{e.Labels[0], e.Text + " no" + strconv.Itoa(i), start.Add(time.Duration(i) * time.Minute), float64(i%100_000) / 7}
		err = cmp.Or(err, book.SetSheetRow(sheet, "A"+strconv.Itoa(i+2), &row))
	}
	return errors.Join(err, book.SaveAs(path), book.Close())
}
