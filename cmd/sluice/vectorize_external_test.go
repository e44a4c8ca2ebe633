//go:build external

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const svmlightCheck = `
import csv, sys
import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

rows = list(csv.DictReader(open(sys.argv[1], encoding="utf-8")))
ours, labels = load_svmlight_file(sys.argv[2], n_features=2**26)
theirs = TfidfVectorizer(sublinear_tf=True).fit_transform(row["text"] for row in rows)
assert list(labels) == [row["label"] == "spam" for row in rows]
np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)

several, labels = load_svmlight_file(sys.argv[3], multilabel=True)
assert labels == [(0, 1), (), (), (1,)], labels
assert several[:, 225565].toarray().ravel().tolist() == [2, 1, 0, 0]
`

func TestSVMLightLoadsAndMatchesTfidfVectorizer(t *testing.T) {
	messages := filepath.Join("testdata", "messages.csv")
	single, several := filepath.Join(t.TempDir(), "single.svm"), filepath.Join(t.TempDir(), "several.svm")
	runTextTool(t, "", "vectorize", messages, "--preset=tfidf", "--bits=26", "--output", single)
	runTextTool(t, `{"labels": ["a", "b"], "text": "cat cat", "id": "line\nbreak"}
{"labels": [], "text": "cat"}
{"labels": [], "text": "?"}
{"labels": ["b"], "text": "?"}`, "vectorize", "--preset=counts", "--output", several)
	python := cmp.Or(os.Getenv("SLUICE_PYTHON"), "python3")
	if out, err := exec.CommandContext(t.Context(), python, "-c", svmlightCheck, messages, single, several).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWordNetLemmas(t *testing.T) {
	lemmas, err := exec.CommandContext(t.Context(), "../../scripts/english-lemmas").Output()
	if err != nil {
		t.Fatal(err)
	}
	file, data := filepath.Join(t.TempDir(), "english.lemmas"), "--data="+t.TempDir()
	if err := os.WriteFile(file, lemmas, 0o600); err != nil {
		t.Fatal(err)
	}
	runTextTool(t, "", "create", "lemmas", data, "--preset=counts", "--lemmas", file)
	inflected := "Better mice were hoping studies, years, boxes, walked, taller; his news"
	plain := "good mouse be hope study year box walk tall his news"
	if got := runTextTool(t, "", "similarity", inflected, plain, data, "--model=lemmas"); strings.TrimSpace(got) != "1.0000" {
		t.Errorf("the cosine is %s", got)
	}
}
