package sluicetest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of the sluice command, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building sluice: %v", err)
	}
	return path
}

// build keeps one binary for each checkout in the user's cache, so that only the
// first package's tests pay for linking it.
var build = sync.OnceValues(func() (string, error) {
	checkout, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "sluice-tests", fmt.Sprintf("%.8x", sha256.Sum256(checkout)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "sluice")
	if output, err := exec.Command("go", "build", "-o", path, "github.com/sluice/sluice/cmd/sluice").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})
