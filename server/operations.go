package server

import (
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluice/sluice/document"
)

// An operation is an HTTP route for operators, with the least role that it needs.
type operation struct {
	pattern string
	need    role
	serve   http.HandlerFunc
}

func (s *Server) operationRoutes() []operation {
	routes := []operation{
		{"GET /healthz", rolePublic, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }},
		{"GET /readyz", rolePublic, s.serveReadiness},
		{"GET /metrics", roleScore, promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP},
	}
	if s.options.Pprof {
		routes = append(routes,
			operation{"GET /debug/pprof/", roleAdmin, pprof.Index},
			operation{"GET /debug/pprof/profile", roleAdmin, pprof.Profile},
			operation{"GET /debug/pprof/trace", roleAdmin, pprof.Trace},
		)
	}
	return routes
}

// everyModel is covered only by credentials that are not limited to some models.
const everyModel = "\x00"

func (s *Server) operations() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.operationRoutes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			who, err := s.options.Credentials.identify(route.need, r.Header.Get("Authorization"), r.TLS)
			if err == nil && who.allow(route.need, everyModel) != nil {
				err = document.Errorf(document.Forbidden, "this shows every model, so it needs credentials that are not limited to some")
			}
			switch {
			case err == nil:
				route.serve(w, r)
			case document.CodeOf(err) == document.Unauthorized:
				w.Header().Set("WWW-Authenticate", "Bearer")
				http.Error(w, err.Error(), http.StatusUnauthorized)
			default:
				http.Error(w, err.Error(), http.StatusForbidden)
			}
		})
	}
	return mux
}

// serveReadiness gives no reason, since anybody may ask. The log has it.
func (s *Server) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if s.ready() != nil {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}
