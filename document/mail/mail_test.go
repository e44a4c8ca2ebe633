package mail_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/mail"
)

func fill(message string) document.Document {
	doc := document.Document{Mail: []byte(message)}
	mail.Fill(&doc)
	return doc
}

const offer = `From offers@shop.example Mon Jan  1 10:00:00 2024
From: "help@bank.example" <Offers@News.Shop.example>
Subject: =?iso-8859-1?q?Caf=E9?= =?utf-8?b?IOKYlQ==?=
Content-Type: multipart/mixed; boundary=----=_outer

------=_outer
Content-Type: text/plain; charset=koi8-r
Content-Transfer-Encoding: base64

0NLJ18XU
------=_outer
Content-Type: text/html; charset="windows-1252"
Content-Transfer-Encoding: quoted-printable

<style>p {color: red}</style><title>Sale<p>ch<!-- x -->e<b>a</b>p =80 &amp; <a href=3D"http://bank.example@a.evil.ex=
ample:81/x">more</a><img src=3D"http://192.0.2.7/t" alt=3Dpixel>
------=_outer
Content-Type: application/zip
Content-Disposition: attachment; filename="Invoice.ZIP"
Content-Transfer-Encoding: base64

UEsDBAoAAAAAAA==
------=_outer--
`

func TestFillDecodes(t *testing.T) {
	for _, message := range []string{offer, strings.ReplaceAll(offer, "\n", "\r\n"), strings.ReplaceAll(offer, "\n", "\r")} {
		doc := fill(message)
		if got, want := words(doc), "Café ☕ привет Sale cheap € & more pixel"; got != want || doc.Mail != nil {
			t.Errorf("text = %q, want %q", got, want)
		}
		for name, want := range map[string][]string{
			mail.FieldSubject:    {"Café ☕"},
			mail.FieldSender:     {"offers@news.shop.example", "news.shop.example", "example", "shop.example"},
			mail.FieldLink:       {"a.evil.example", "example", "evil.example", "192.0.2.7", "[ip address]"},
			mail.FieldAttachment: {"application/zip", ".zip"},
		} {
			var got []string
			for _, f := range doc.Fields {
				if f.Name == name {
					got = append(got, f.Text)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s = %q, want %q", name, got, want)
			}
		}
	}
}

func words(doc document.Document) string { return strings.Join(strings.Fields(doc.Text), " ") }

func TestCharsets(t *testing.T) {
	for message, want := range map[string]string{
		"Content-Type: text/plain; charset=cp932\n\n\x96\xb3\x97\xbf":                  "無料",
		"Content-Type: text/plain; charset=gb2312\n\n\xc3\xe2\xb7\xd1":                 "免费",
		"Content-Type: text/plain; charset=ISO-8859-1\n\n\x80 c\x9cur":                 "€ cœur",
		"Content-Type: text/plain; charset=cp850\n\ncaf\x82":                           "café",
		"Content-Type: text/plain; charset=us-ascii\n\ncafé":                           "café",
		"Content-Type: text/plain; charset=utf-7\n\ncaf+AOk cr+AOg-me 1 +- 1":          "café crème 1 + 1",
		"Subject: =?iso-8859-1?q?c=9Cur?= =?cp932?b?lrM=?=\n\n":                        "cœur無",
		"Content-Type: text/html\n\n<meta charset=windows-1251>\xec\xe8\xf0":           "мир",
		"Content-Type: text/html; charset=koi8-r\n\n<meta charset=latin1>\xcd\xc9\xd2": "мир",
		"Content-Type: text/html\n\n<meta charset=latin1>мир":                          "мир",
	} {
		if got := words(fill(message)); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
}

func TestHiddenTextIsAFeatureAndItsWordsAreNot(t *testing.T) {
	for page, hides := range map[string]bool{
		`fr<span style="display:none">xq</span>ee prize<div style="display:none">agenda <div>of</div> minutes</div>`: true,
		`fr<div style="DISPLAY : /**/ none !important">xq</div>ee prize`:                                             true,
		`<p hidden>agenda<p>free prize`:                                                               true,
		`<table><tr><td style="opacity:0"><b>agenda<td>free prize`:                                    true,
		`<i style="font-size:0px">agenda <b style="font-size:2em">x</b></i>free prize`:                true,
		`<i style="visibility:hidden">agenda <b style="visibility:visible">free prize</b></i>`:        true,
		`<div style="max-height:0;overflow:hidden">agenda</div>free prize`:                            true,
		`<style>p{margin:0} .a, #b {display:none}</style><p class="z a">x</p><p id=b>y</p>free prize`: true,
		`<style>@media print {.z{top:0} .a{display:none}}</style><p class=a>free prize`:               false,
		`<td style="font-size:0"> <div style="font-size:13px">free prize</div></td>`:                  false,
		`<img style="display:none" alt=agenda>free <b style="display:none;display:inline">prize`:      false,
		`<p style="font:0.9em/1.2 Arial">free <b style="font:bold 12px/0 a">prize`:                    false,
		`<p style="font:0/0 a">agenda<p style="font:bold 1px Arial">minutes<p>free prize`:             true,
		`<p style="font-size:0">agenda <b style="font-size:inherit">x</b><p>free prize`:               true,
		`<div style="height:0">free <b style="font-size:1em;opacity:0.9">prize`:                       false,
	} {
		doc := fill("Content-Type: text/html\n\n" + page)
		if words(doc) != "free prize" || slices.Contains(doc.Fields, document.Category(mail.FieldStructure, "hidden text")) != hides {
			t.Errorf("%s gave %q, %v", page, words(doc), doc.Fields)
		}
	}
}

func TestFileNamesKeepTheirExtension(t *testing.T) {
	for _, name := range []string{
		`filename*=iso-8859-1''r%E9sum%E9.exe`, `filename*=UTF-8''r%C3%A9sum%C3%A9%2Eexe`,
		"filename*0*=windows-1251''%EC%E8%F0.e;\n filename*1=xe", `filename*1=".exe"; filename*0="a b"`,
	} {
		doc := fill("Content-Type: application/octet-stream\nContent-Disposition: attachment; " + name + "\n\nMZ")
		if !slices.Contains(doc.Fields, document.Category(mail.FieldAttachment, ".exe")) {
			t.Errorf("%s gave %v", name, doc.Fields)
		}
	}
}

func TestOtherFiltersLeaveNoTrace(t *testing.T) {
	const rest = "From: ann@example.org\n\nhello\n"
	const verdicts = "X-Spam-Flag: YES\nX-Spam-Status: Yes,\n\tscore=9\nX-Bogosity: Spam\nX-Sluice-Label: spam\nX-Gmail-Labels: Spam\n" +
		"Received: from localhost by mx with SpamAssassin; today\n"
	clean := fill("Subject: Lunch\n" + rest)
	for _, tag := range []string{"", "***SPAM*** ", "[SPAM] ", "{Spam?} ", "[SPAM 7.5] "} {
		if got := fill(verdicts + "Subject: " + tag + "Lunch\n" + rest); !reflect.DeepEqual(got, clean) {
			t.Errorf("with %q: %+v, want %+v", tag, got, clean)
		}
	}
	if got := fill("Subject: [spam-fighters] Lunch\n" + rest); !strings.Contains(got.Text, "fighters") {
		t.Errorf("a list's tag was dropped: %q", got.Text)
	}
}

func TestMalformedMailKeepsItsWords(t *testing.T) {
	for name, message := range map[string]string{
		"no header":        "just the needle\n",
		"a broken header":  "Subject: a\nno colon here\nContent-Transfer-Encoding: base64\n\nbmVlZGxl\n",
		"no such boundary": "Content-Type: multipart/mixed; boundary=x\n\nneedle\n",
		"no last boundary": "Content-Type: multipart/mixed; boundary=x\n\n--x\n\nneedle\n",
		"unknown charset":  "Content-Type: text/plain; charset=DEFAULT\n\nneedle\n",
		"unknown encoding": "Content-Transfer-Encoding: x-what\n\nneedle\n",
		"not base64":       "Content-Transfer-Encoding: base64\n\n* needle *\n",
		"a list's footer":  "Content-Transfer-Encoding: base64\n\nbmVlZGxl\n-- \nunsubscribe\n",
		"no media type":    "Content-Type: text\n\nneedle\n",
		"forwarded":        "Content-Type: message/rfc822\n\nContent-Transfer-Encoding: base64\n\nbmVlZGxl\n",
	} {
		if doc := fill(message); !strings.Contains(doc.Text, "needle") {
			t.Errorf("%s: text = %q", name, doc.Text)
		}
	}
}

func checkBounds(t *testing.T, doc document.Document) {
	size := len(doc.Text)
	for _, f := range doc.Fields {
		if size += len(f.Text); !utf8.ValidString(f.Text) {
			t.Errorf("field %s is not UTF-8", f.Name)
		}
	}
	if size > 2<<20 || len(doc.Fields) > 512 {
		t.Errorf("%d bytes and %d fields", size, len(doc.Fields))
	}
}

func TestHugeMailStaysWithinADocumentsLimits(t *testing.T) {
	var nested, links strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n", i, i)
		fmt.Fprintf(&links, "http://h%d.example ", i)
	}
	for _, message := range []string{
		nested.String(), "\n" + links.String(), "\n" + strings.Repeat("word ", 1<<20),
		strings.Repeat("Content-Type: message/rfc822\n\n", 5000), strings.Repeat("To: someone\n", 50000),
	} {
		checkBounds(t, fill(message))
	}
}

func stamp(t *testing.T, message string, p *document.Prediction) string {
	var out bytes.Buffer
	if err := mail.Stamp(&out, strings.NewReader(message), p); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestStamp(t *testing.T) {
	spam := &document.Prediction{Label: "spam", Probability: 0.99314}
	const verdict = "X-Sluice-Score: 0.9931 spam\nX-Sluice-Label: spam\n"
	long := "A: " + strings.Repeat("x", 4093) + "X-Sluice-Label: part of a long line\n"
	for _, c := range []struct {
		message string
		p       *document.Prediction
		want    string
	}{
		{"A: b\n\nX-Sluice-Label: body\n\xff", spam, verdict + "A: b\n\nX-Sluice-Label: body\n\xff"},
		{"A: b\r\n\r\nc", spam, strings.ReplaceAll(verdict, "\n", "\r\n") + "A: b\r\n\r\nc"},
		{"From a 1:00\nA: b\n", spam, "From a 1:00\n" + verdict + "A: b\n"},
		{"x-sluice-label : ham\n more\nA: b\n c\n\n", spam, verdict + "A: b\n c\n\n"},
		{"A: b\nX-Sluice-Label: ham\n\nc", nil, "A: b\n\nc"},
		{" stray\nA: b\n", spam, " stray\n" + verdict + "A: b\n"},
		{long, nil, long},
		{"A: b\n", &document.Prediction{Label: "x\nBcc: é", Probability: 0.5, Unsure: true}, "X-Sluice-Score: 0.5000 =?utf-8?q?x=0ABcc:_=C3=A9?=\nA: b\n"},
	} {
		if got := stamp(t, c.message, c.p); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func FuzzMail(f *testing.F) {
	f.Add(offer)
	f.Add(" a\r\nX-Sluice: b\n\n")
	f.Fuzz(func(t *testing.T, message string) {
		checkBounds(t, fill(message))
		plain := stamp(t, message, nil)
		if !strings.Contains(strings.ToLower(message), "x-sluice") && plain != message {
			t.Errorf("the message became %q", plain)
		}
		if again := stamp(t, stamp(t, message, &document.Prediction{Label: "a"}), nil); again != plain {
			t.Errorf("stamping changed more than its headers: %q, want %q", again, plain)
		}
	})
}
