package server

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/sluicetest"
)

func TestHTTPKnowsAClientByItsCertificate(t *testing.T) {
	t.Parallel()
	files := sluicetest.Certificates(t)
	f, setTokens := startGuarded(t, CredentialFiles{Cert: files.Cert, Key: files.Key, ClientCA: files.CA})
	f.teach("m")
	setTokens("cert:client score m")
	f.Reload()
	for _, c := range []struct {
		config *tls.Config
		call   string
		want   int
	}{
		{files.MutualConfig(), "m:score", http.StatusOK},
		{files.MutualConfig(), "other:score", http.StatusForbidden},
		{files.MutualConfig(), "m:learn", http.StatusForbidden},
		{files.Config(), "m:score", http.StatusUnauthorized},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+f.web+"/v1/models/"+c.call, strings.NewReader("{}"))
		noError(t, err)
		response, err := (&http.Transport{TLSClientConfig: c.config, DisableKeepAlives: true}).RoundTrip(request)
		noError(t, err)
		if noError(t, response.Body.Close()); response.StatusCode != c.want {
			t.Errorf("%s: got %d, want %d", c.call, response.StatusCode, c.want)
		}
	}
}
