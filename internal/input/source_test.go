package input

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// runArguments is runCases for files on disk. Each case's file is a list of arguments.
func runArguments(t *testing.T, cases []readCase) {
	for _, c := range cases {
		var rows []string
		r, err := Open(strings.Fields(c.file), nil, c.opts)
		if err == nil {
			rows, err = drain(r)
			r.Close()
		}
		t.Run(c.file, func(t *testing.T) { c.check(t, rows, err) })
	}
}

func zipped(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(files, 2) {
		member, _ := w.Create(pair[0])
		_, _ = io.WriteString(member, pair[1])
	}
	w.Close()
	return out.String()
}

func TestZipArchives(t *testing.T) {
	one := zipped("data/a.csv", cleanTable, "__MACOSX/data/._a.csv", "\x00")
	t.Chdir(writeFiles(t, "one.zip", one, "two.zip", zipped("test.csv", "text\nx\n", "train.csv", cleanTable),
		"texts.zip", zipped("set/neg/1.txt", "bad", "set/pos/1.txt", "good"), "spam.zip", zipped("1.txt", "win", "2.txt", "cash"),
		"cut.zip", one[:len(one)/2], "flipped.zip", one[:60]+"x"+one[61:], "other.bin", one, "in/a/one.zip", one))
	runArguments(t, []readCase{
		{file: "one.zip", opts: learning, rows: cleanRows},
		{file: "two.zip", opts: learning, mentions: of(`"train.csv"`, "two.zip/test.csv")},
		{file: "two.zip/train.csv", opts: learning, rows: cleanRows},
		{file: "two.zip/typo.csv", opts: learning, mentions: of("typo.csv", "not exist")},
		{file: "texts.zip", opts: learning, rows: of("neg|bad", "pos|good")},
		{file: "junk=spam.zip", opts: learning, rows: of("junk|win", "junk|cash")},
		{file: "cut.zip", opts: learning, mentions: of("cut.zip", "damaged")},
		{file: "flipped.zip", opts: learning, mentions: of("damaged")},
		{file: "other.bin", opts: learning, mentions: of("ends in .zip")},
		{file: "in", opts: learning, mentions: of("ends in .zip")},
	})
}

func TestPartitionedFolders(t *testing.T) {
	commit := func(n int) string { return fmt.Sprintf("delta/_delta_log/%020d.json", n) }
	t.Chdir(writeFiles(t,
		"set/year=2023/label=billing/0.csv", "text,category\na,x\n", "set/year=2024/label=late%2Flost/0.csv", "text,category\nb,x\n",
		"set/_common_metadata", "PAR1", "set/_SUCCESS", "",
		"teams/team=a/0.csv", "text,plan\nx,free\ny,free\n", "years/year=2023/0.csv", cleanTable,
		"kinds/spam/year=2023/0.csv", "text\na\n", "deep/label=ham/inbox/1.txt", "b",
		"null/label=__HIVE_DEFAULT_PARTITION__/0.csv", "text\na\n",
		"delta/old.csv", "label,text\na,old\n", "delta/new 1.csv", "label,text\na,new\n",
		commit(0), `{"add":{"path":"old.csv"}}`, commit(1), `{"commitInfo":{}}`+"\n"+`{"remove":{"path":"old.csv"}}`+"\n"+`{"add":{"path":"new%201.csv"}}`,
		"trimmed/a.csv", cleanTable, "trimmed/_delta_log/00000000000000000010.json", "{}",
	))
	runArguments(t, []readCase{
		{file: "set", opts: learning, rows: of("billing|a", "late/lost|b")},
		{file: "set/year=2023/label=billing/0.csv", opts: learning, rows: of("billing|a")},
		{file: "set", opts: labelIn("year"), rows: of("2023|a", "2024|b")},
		{file: "set", opts: labelIn("category"), rows: of("x|a", "x|b")},
		{file: "all=set", opts: learning, rows: of("all|a", "all|b")},
		{file: "teams", opts: learning, mentions: of("keys (team)", "--label-column")},
		{file: "teams", opts: with(learning, func(o *Options) { o.Remembered.Label = "team" }), rows: of("a|x", "a|y")},
		{file: "kinds", opts: learning, rows: of("spam|a")},
		{file: "deep", opts: learning, rows: of("ham|b")},
		{file: "years", opts: learning, rows: cleanRows},
		{file: "null", opts: learning, mentions: of("have no label")},
		{file: "delta", opts: learning, rows: of("a|new")},
		{file: "trimmed", opts: learning, mentions: of("Delta table", "export")},
	})
}

func TestOtherFormatsAreNamed(t *testing.T) {
	runCases(t, []readCase{
		{"ARFF", "a.arff", "@relation a\n@data\nx,y\n", learning, nil, of("ARFF", "liac-arff")},
		{"YAML", "a.yml", "nlu:\n- intent: a\n", Options{}, nil, of("YAML", "--format lines")},
		{"YAML as lines", "a.yml", "nlu:\n", Options{Format: "lines"}, of("|nlu:"), nil},
		{"Feather", "a", "ARROW1\x00\x00\xff\xff", learning, nil, of("read_feather")},
		{"an old workbook", "a.xlsx", "\xd0\xcf\x11\xe0\xa1", learning, nil, of("old format", ".xlsx")},
		{"OpenDocument", "a.ods", zipped("content.xml", ""), learning, nil, of(".ods", ".xlsx")},
		{"a pointer", "a.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:1\n", learning, nil, of("git lfs pull")},
		{"pairs", "a.json", `{"train": [["a b c", "x"], ["d e f", "y"]]}`, learning, nil, of(`jq -r '."train"[] | @csv'`)},
		{"bare pairs", "a.json", `[["a b c", "x"]]`, learning, nil, of(`jq -r '.[] | @csv'`)},
		{"single quotes", "a.csv", strings.ReplaceAll(cleanTable, ",", ";") + "ham;'late; sorry'\n", learning, nil, of("line 5", "single quotes", "delimiter=';'")},
	})
}

func TestAnEmptyFileDoesNotEndTheInput(t *testing.T) {
	t.Chdir(writeFiles(t, "a.csv", "", "b.csv", cleanTable, "set/x/1.txt", "", "set/x/2.txt", "y"))
	runArguments(t, []readCase{{file: "a.csv b.csv", opts: learning, rows: cleanRows}, {file: "set", opts: learning, rows: of("x|", "x|y")}})
}

func TestColumnFlagsNeedAFileWithColumns(t *testing.T) {
	t.Chdir(writeFiles(t, "a.csv", "label,note\na,x\n", "b.txt", "__label__b y\n"))
	noted := with(learning, func(o *Options) { o.Columns.Text = of("note") })
	runArguments(t, []readCase{
		{file: "b.txt a.csv", opts: noted, rows: of("b|y", "a|x")},
		{file: "b.txt b.txt", opts: noted, mentions: of("no columns")},
	})
}

func TestMailboxesAsMailProgramsKeepThem(t *testing.T) {
	const envelope = "From a@example.org Mon Jan  1 10:00:00 2024\n"
	const kept, quoting = "X-Mozilla-Status: 0001\nTo: a\n\nFrom \nme to you\n", "see\n" + envelope + "To: b\n\n>From old\n"
	counted := fmt.Sprintf("Content-Length: %d\n\n%s\n", len(quoting), quoting)
	const miscounted = "Content-Length: 3\n\nsome words\n"
	gmail := func(labels string) string { return "X-Gmail-Labels: " + labels + "\n\nhi\n" }
	inbox, spam, own := gmail("Important,Inbox,Opened,Category Updates"), gmail("Spam,Unread"), gmail("Archived,\"Tax, 2024\",\n =?UTF-8?Q?B=C3=BCro?=")
	t.Chdir(writeFiles(t,
		"Inbox", "From \n"+kept+"From \r\nX-Mozilla-Status: 0009\n\nmoved\nFrom - Mon Jan 01 10:00:00 2024\nX-Mozilla-Status2: 00200000\n\ngone\nFrom \n"+kept,
		"cl2", strings.Repeat(envelope+counted+envelope+miscounted, 3000)+envelope+counted,
		"all.mbox", envelope+inbox+envelope+spam+envelope+gmail("Trash,Opened")+envelope+own,
		"Maildir/cur/1:2,ST", "trashed", "Maildir/cur/2.T:2,S", "seen",
	))
	runArguments(t, []readCase{
		{file: "ham=Inbox", opts: learning, rows: of("ham|"+kept, "ham|"+kept)},
		{file: "cl2", rows: append(slices.Repeat(of("|"+counted, "|"+miscounted), 3000), "|"+counted)},
		{file: "all.mbox", opts: labelIn(""), rows: of("Inbox|"+inbox, "Spam|"+spam, "Tax, 2024+Büro|"+own)},
		{file: "ham=all.mbox", opts: learning, rows: of("ham|"+inbox, "ham|"+gmail("Trash,Opened"), "ham|"+own)},
		{file: "ham=Maildir", opts: learning, rows: of("ham|seen")},
	})
}
