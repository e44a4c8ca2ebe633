package compatibility

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/sluicetest"
)

const (
	stopped     = "testdata/0.1.0/stopped"
	killed      = "testdata/0.1.0/killed"
	formatOne   = "testdata/format-1"
	wordVectors = "--word-vectors=words=testdata/0.1.0/words.vec"
)

var folders = []string{stopped, killed, "testdata/0.1.0/grown", formatOne, "testdata/0.2.0/stopped", "testdata/0.2.0/killed"}

func TestFoldersOpenAndGoOnLearning(t *testing.T) {
	for _, fixture := range folders {
		t.Run(strings.TrimPrefix(fixture, "testdata/"), func(t *testing.T) {
			t.Parallel()
			s := serve(t, fixture)
			play(t, s, fixture+"/opened.jsonl", "at the first start")
			s.Restart()
			play(t, s, fixture+"/opened.jsonl", "after kill -9")
			s.Stop()
			s.Restart()
			play(t, s, fixture+"/opened.jsonl", "after a clean stop")

			play(t, s, fixture+"/learning.jsonl", "when it learns again")
			s.Restart()
			play(t, s, fixture+"/learned.jsonl", "after learning and kill -9")
			s.Stop()
			sluice(t, "repair", "--check", "--data", s.Dir)
		})
	}
}

// The backup is of the stopped folder, so it owes that folder's answers.
func TestABackupIsRestoredWhole(t *testing.T) {
	t.Parallel()
	s := sluicetest.Start(t, wordVectors)
	sluice(t, "restore", filepath.Join(unpack(t, "testdata/0.2.0/backup"), "backup.tar"), "--server", s.Addr)
	for _, calls := range []string{"opened", "learning", "learned"} {
		play(t, s, "testdata/0.2.0/stopped/"+calls+".jsonl", "after a restore")
	}
}

func TestRepairAndReadersLeaveFoldersAlone(t *testing.T) {
	for _, fixture := range folders {
		t.Run(strings.TrimPrefix(fixture, "testdata/"), func(t *testing.T) {
			t.Parallel()
			dir := unpack(t, fixture+"/data")
			before := readModels(t, dir)
			for _, args := range [][]string{{"repair", "--check"}, {"list"}, {"repair"}} {
				sluice(t, append(args, "--data", dir)...)
				if !reflect.DeepEqual(readModels(t, dir), before) {
					t.Fatalf("sluice %s changed the models' files", strings.Join(args, " "))
				}
			}
		})
	}
}

// Scores after a journal tail depend on the learning rule, so no fixture can pin them. But under
// any one rule, the tail must give the model that its examples give when they are sent again.
func TestATailTeachesWhatItsRequestsTeach(t *testing.T) {
	t.Parallel()
	s := serve(t, killed)
	digest := func(name string) any {
		return call{Call: "GET /v1/models/" + name + "?with_digest=true"}.check(t, s)["model"].(map[string]any)["digest"]
	}
	replayed := map[string]any{}
	for _, c := range readLines[call](killed + "/tail.jsonl") {
		if name, verb := c.model(); verb == "rollback" {
			if replayed[name] = digest(name); replayed[name] == digest(name+"@saved") {
				t.Errorf("%s: the tail taught nothing", name)
			}
		}
		c.check(t, s)
	}
	for name, want := range replayed {
		if digest(name) != want {
			t.Errorf("%s: the tail and its requests give different models", name)
		}
	}
}

func TestAFileIsReadWithItsSavedColumns(t *testing.T) {
	t.Parallel()
	got := sluice(t, "score", "table", "testdata/0.1.0/table.csv", "--json", "--data", unpack(t, stopped+"/data"))
	if d := difference(decodeLines[any](got), readLines[any]("testdata/0.1.0/table.jsonl")); d != "" {
		t.Errorf("rows%s", d)
	}
}

// serve starts this checkout's server on a copy of a fixture's data folder.
func serve(t *testing.T, fixture string) *sluicetest.Server {
	t.Helper()
	s := sluicetest.New(t, wordVectors)
	s.Dir = unpack(t, fixture+"/data")
	s.Restart()
	return s
}

// unpack returns a copy of the folder at path, or of the one in path.zip.
func unpack(t *testing.T, path string) string {
	t.Helper()
	files, dir := os.DirFS(path), t.TempDir()
	if archive, err := zip.OpenReader(path + ".zip"); err == nil {
		defer archive.Close()
		files = archive
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readModels(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	folder, files := os.DirFS(dir), map[string][]byte{}
	for _, path := range must(fs.Glob(folder, "models/*/*")) {
		files[path] = must(fs.ReadFile(folder, path))
	}
	return files
}

// sluice runs this checkout's command, and returns its standard output.
func sluice(t *testing.T, args ...string) []byte {
	t.Helper()
	return run(t, sluicetest.Binary(t), args...)
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := sluicetest.Command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}
