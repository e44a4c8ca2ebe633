// Package console serves Sluice's web console. Its files are public and hold no
// data: the page gets everything through the HTTP/JSON API, like any client.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

//go:embed static
var static embed.FS

// policy lets the page run only its own files and reach only its own server.
// With no trusted types allowed, the browser refuses to parse any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes does not leave it to the host's MIME table, which may be wrong.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Register adds the page at / and its files under /static/.
func Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "static/index.html") })
	mux.HandleFunc("GET /static/", func(w http.ResponseWriter, r *http.Request) { serve(w, r, r.URL.Path[1:]) })
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	content, err := fs.ReadFile(static, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", policy)
	_, _ = w.Write(content)
}
