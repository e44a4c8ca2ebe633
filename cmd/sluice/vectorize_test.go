package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/sluicetest"
)

// runTextTool runs the real binary with text on its standard input, and returns its output.
func runTextTool(t *testing.T, input string, args ...string) string {
	t.Helper()
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), sluicetest.Binary(t), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("sluice %v: %v\n%s", args, err, &messages)
	}
	return string(out)
}

func TestTextToolsUseAServersEmbedding(t *testing.T) {
	words := filepath.Join(t.TempDir(), "words.vec")
	if err := os.WriteFile(words, []byte("cat 1 0\nkitten 0.8 0.6\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := "--server=" + sluicetest.Start(t, "--word-vectors", "words="+words).Addr
	runTextTool(t, "", "create", "pets", server, "--embedding=words")
	for _, pipeline := range []string{"--embedding=words", "--model=pets"} {
		if got := runTextTool(t, "", "similarity", "cat", "kitten", server, pipeline); got != "0.4000\n" {
			t.Errorf("similarity %s gives %q", pipeline, got)
		}
		if got := runTextTool(t, "cat\n", "vectorize", "--json", server, pipeline); !strings.Contains(got, `"dense":[1,0]`) {
			t.Errorf("vectorize %s gives %q", pipeline, got)
		}
	}
}
