package embedding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/document/embedding/internal/hub"
	"github.com/sluice/sluice/document/embedding/internal/safetensors"
	"github.com/sluice/sluice/document/embedding/internal/tokenizer"
	"github.com/sluice/sluice/internal/base/portable"
)

const tokenizerFile, tensorFile = "tokenizer.json", "model.safetensors"

// modelFolders are where a model keeps those files. The second is sentence-transformers'.
var modelFolders = []string{"", "0_StaticEmbedding"}

func findModel(folder string) (string, error) {
	for _, below := range modelFolders {
		_, noTokenizer := os.Stat(filepath.Join(folder, below, tokenizerFile))
		_, noTensors := os.Stat(filepath.Join(folder, below, tensorFile))
		if noTokenizer == nil && noTensors == nil {
			return filepath.Join(folder, below), nil
		}
	}
	return "", fmt.Errorf("%s is a folder without a model's %s and %s; name one that has both, or a .vec or .txt file", folder, tokenizerFile, tensorFile)
}

func fetchModel(model hub.Model) (*Table, error) {
	folder, commit, err := model.Fetch(modelFolders, []string{tokenizerFile, tensorFile})
	if err != nil {
		return nil, err
	}
	t, err := openModel(folder)
	if err == nil {
		t.commit = commit
	}
	return t, err
}

// openModel reads the token table of a static model or of a BERT-family one.
func openModel(folder string) (*Table, error) {
	folder, err := findModel(folder)
	if err != nil {
		return nil, err
	}
	var (
		v        tokens
		m        matrix
		settings []byte
		group    errgroup.Group
	)
	group.Go(func() (err error) {
		if settings, err = os.ReadFile(filepath.Join(folder, tokenizerFile)); err == nil {
			v.tokenizer, err = tokenizer.Parse(settings)
		}
		return inFile(tokenizerFile, err)
	})
	group.Go(func() error { return inFile(tensorFile, m.read(filepath.Join(folder, tensorFile))) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if v.entries, err = m.entries(len(v.tokenizer.Words)); err != nil {
		return nil, err
	}
	if !m.static {
		v.weighByRank()
	}
	for _, id := range v.tokenizer.Special {
		v.entries[id].By = 0
	}
	_, _ = m.hash.Write(settings)
	return &Table{vocabulary: &v, dimensions: m.dimensions, fingerprint: fmt.Sprintf("tokens:%d:%016x", m.dimensions, m.hash.Sum64())}, nil
}

func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// A matrix is a table as a model stores it.
type matrix struct {
	values     []float32
	dimensions int
	// Model2Vec may give each token a weight, and the number of a row that it shares.
	weights, mapping []float32
	// static says that the rows were made to be averaged, and not as a network's input.
	static bool
	hash   *xxhash.Digest
}

// isStatic knows what Model2Vec and sentence-transformers call their tables.
func isStatic(name string) bool { return name == "embeddings" || name == "embedding.weight" }

func isTable(name string) bool {
	return isStatic(name) || strings.HasSuffix(name, "word_embeddings.weight")
}

func (m *matrix) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	tensors, err := safetensors.Open(file, info.Size())
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(tensors))
	found := slices.IndexFunc(names, isTable)
	if found < 0 {
		return errors.New("it has no table of token vectors; use a Model2Vec, static sentence-transformers or BERT-family model")
	}
	table := tensors[names[found]]
	if len(table.Shape) != 2 || table.Shape[1] < 1 || table.Shape[1] > maxDimensions {
		return fmt.Errorf("its table has the shape %v, where rows of 1 to %d dimensions are allowed", table.Shape, maxDimensions)
	}
	m.dimensions, m.static, m.hash = table.Shape[1], isStatic(names[found]), xxhash.New()
	if m.values, err = m.load(table); err != nil {
		return err
	}
	if m.weights, err = m.load(tensors["weights"]); err != nil {
		return err
	}
	m.mapping, err = m.load(tensors["mapping"])
	return err
}

// load checks and hashes a tensor's numbers, if there is one.
func (m *matrix) load(t *safetensors.Tensor) ([]float32, error) {
	if t == nil {
		return nil, nil
	}
	const largest = 1 << 20 // so that the squares of a weighted sum stay finite
	values, err := t.Floats()
	var bits [4 << 12]byte
	for run := range slices.Chunk(values, len(bits)/4) {
		for i, x := range run {
			if !(portable.Abs(x) <= largest) {
				return nil, fmt.Errorf("it has the number %v, and the limit is ±%d", x, largest)
			}
			binary.LittleEndian.PutUint32(bits[4*i:], math.Float32bits(x))
		}
		_, _ = m.hash.Write(bits[:4*len(run)])
	}
	return values, err
}

func (m *matrix) entries(tokens int) ([]entry, error) {
	rows := len(m.values) / m.dimensions
	mismatch := fmt.Errorf("%s has %d tokens, and %s lacks a vector for some; take both from the same model", tokenizerFile, tokens, tensorFile)
	if m.mapping == nil && rows < tokens || m.mapping != nil && len(m.mapping) < tokens || m.weights != nil && len(m.weights) < tokens {
		return nil, mismatch
	}
	entries := make([]entry, tokens)
	for id := range entries {
		row, weight := id, float32(1)
		if m.mapping != nil {
			row = int(m.mapping[id])
		}
		if m.weights != nil {
			weight = m.weights[id]
		}
		if row < 0 || row >= rows {
			return nil, mismatch
		}
		entries[id] = entry{Vector: m.values[row*m.dimensions:][:m.dimensions], By: weight}
	}
	return entries, nil
}
