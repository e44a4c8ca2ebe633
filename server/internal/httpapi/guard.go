package httpapi

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
)

// guardHeaders go on every response, which all share the values.
var guardHeaders = [...]struct {
	name   string
	values []string
}{
	{"Cache-Control", []string{"no-store"}},
	{"Cross-Origin-Resource-Policy", []string{"same-origin"}},
	{"X-Content-Type-Options", []string{"nosniff"}},
	{"X-Frame-Options", []string{"DENY"}},
}

// guardBrowsers keeps web pages away. A loopback server trusts whoever reaches
// it, and any page that its user opens can make the browser reach it.
func guardBrowsers(next http.Handler, options Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		for _, h := range guardHeaders {
			header[h.name] = h.values
		}

		host := (&url.URL{Host: r.Host}).Hostname()
		// Load balancers probe under names of their own, and probes tell only up or down.
		probe := r.URL.Path == "/healthz" || r.URL.Path == "/readyz"
		switch {
		case !probe && !options.answersTo(host):
			writeError(w, http.StatusForbidden, codes.PermissionDenied,
				"this server does not answer to the host name %q; use localhost or its IP address, or start it with --allowed-hosts", host)
		case crossOrigin(r) && !opensConsole(r):
			writeError(w, http.StatusForbidden, codes.PermissionDenied,
				"a web page from another origin may not use this server; call it from your own backend, or type its address into the browser")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo reports whether host is beyond the reach of DNS rebinding, in which
// a stranger points a name of their own at this server. Such a page has no credentials.
func (o Options) answersTo(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil || o.Credentials.Authenticates() || strings.EqualFold(host, "localhost") {
		return true
	}
	return slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold((&url.URL{Host: allowed}).Hostname(), host)
	})
}

// crossOrigin is stricter than http.CrossOriginProtection, which lets every GET
// through: some GETs here are costly, such as a digest or a profile.
func crossOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	return origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
}

// opensConsole reports whether someone followed a link to the console.
func opensConsole(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
}
