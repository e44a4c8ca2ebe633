//go:build external

package embedding

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
)

func readNews(t *testing.T, split string) (texts, labels []string) {
	t.Helper()
	dir := os.Getenv("SLUICE_DATASETS")
	if dir == "" {
		t.Skip("SLUICE_DATASETS is not set")
	}
	file, err := os.Open(filepath.Join(dir, "agnews", split+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for rows := json.NewDecoder(unzipped); rows.More(); {
		var row struct{ Text, Label string }
		if err := rows.Decode(&row); err != nil {
			t.Fatal(err)
		}
		texts, labels = append(texts, row.Text), append(labels, row.Label)
	}
	return texts, labels
}

// Vectors made without labels must put news of one topic close together: the
// nearest of four centroids, from 200 labelled items, is mostly the right one.
func TestFastTextVectorsCarryMeaning(t *testing.T) {
	texts, labels := readNews(t, "train")
	prefix := filepath.Join(t.TempDir(), "news")
	if err := os.WriteFile(prefix+".txt", []byte(strings.Join(texts, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	skipgram := exec.CommandContext(t.Context(), "fasttext", "skipgram", "-input", prefix+".txt", "-output", prefix,
		"-dim", "32", "-maxn", "0", "-thread", "1", "-verbose", "0")
	if out, err := skipgram.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	source := NewWordVectors("news", prefix+".vec")

	centroids := map[string][]float32{}
	for i, doc := range fill(t, source, documents(texts[:200]...)) {
		if centroids[labels[i]] == nil {
			centroids[labels[i]] = make([]float32, 32)
		}
		for j, x := range doc.Vector {
			centroids[labels[i]][j] += x
		}
	}
	for _, centroid := range centroids {
		normalize(centroid)
	}

	texts, labels = readNews(t, "test")
	right := 0
	for i, doc := range fill(t, source, documents(texts...)) {
		if nearest(centroids, doc) == labels[i] {
			right++
		}
	}
	accuracy := float64(right) / float64(len(texts))
	t.Logf("accuracy %.3f", accuracy)
	if accuracy < 0.7 {
		t.Errorf("accuracy is %.3f, where chance gives 0.25", accuracy)
	}
}

func nearest(centroids map[string][]float32, doc *document.Document) (label string) {
	best := float32(-1)
	for name, centroid := range centroids {
		var cosine float32
		for j, x := range centroid {
			cosine += x * doc.Vector[j]
		}
		if cosine > best {
			best, label = cosine, name
		}
	}
	return label
}
