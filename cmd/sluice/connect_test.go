package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/sluicetest"
)

func TestClientCertificates(t *testing.T) {
	t.Parallel()
	files := sluicetest.Certificates(t)
	w := &workspace{T: t, dir: t.TempDir()}
	address := w.serve(append(files.Flags(), "--tls-client-ca", files.CA)...)
	trusting := []string{"--server", address, "--tls-ca", files.CA}

	for want, flags := range map[string][]string{
		"may need TLS":               {"--server", address},
		"HOST:PORT":                  {"--server", "https://" + address},
		"with --tls-ca":              {"--server", address, "--tls"},
		"needs a client certificate": trusting,
		"together":                   slices.Concat(trusting, []string{"--client-cert", files.ClientCert}),
	} {
		w.flags = flags
		if out, err := w.command("list").CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("with %q: %v, %s\nwant an error with %q", flags, err, out, want)
		}
	}

	w.flags = slices.Concat(trusting, []string{"--client-cert", files.ClientCert, "--client-key", files.ClientKey})
	w.run("learn", "m", filepath.Join("testdata", "messages.csv"))
	if out := w.run("score", "m", "--text", "claim a free prize"); !strings.HasPrefix(out, "spam") {
		t.Errorf("scored %q, want spam", out)
	}
}
