package server

import (
	"fmt"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sluice/sluice/internal/wire"
	contract "github.com/sluice/sluice/proto"
	"github.com/sluice/sluice/server/console"
)

type httpOptions struct {
	// Operations serves metrics, probes and profiles.
	Operations http.Handler
	// Admit checks a caller's credentials for a gRPC method, before the body is read.
	Admit func(r *http.Request, method string) error
	// MaxRequestBytes and MaxElements bound a body, and the objects and strings in it.
	MaxRequestBytes, MaxElements int
	// AllowedHosts lists host names to answer to, besides localhost and IP
	// addresses. "*" stands for any.
	AllowedHosts []string
	// AnyHost is for a server that needs credentials, which a page on a rebound
	// host name does not have.
	AnyHost bool
}

// newHTTPHandler serves the whole HTTP address. API calls go through rpc, so
// they meet the same interceptors as gRPC calls do.
func newHTTPHandler(rpc *grpc.Server, options httpOptions) (http.Handler, error) {
	api, err := newHTTPAPI(rpc, options)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", api)
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(contract.OpenAPI)
	})
	console.Register(mux)
	for _, path := range []string{"/metrics", "/healthz", "/readyz", "/debug/"} {
		mux.Handle(path, options.Operations)
	}
	return guardBrowsers(mux, options), nil
}

// writeHTTPError answers with a google.rpc.Status, as a failed call does.
func writeHTTPError(w http.ResponseWriter, httpCode int, code codes.Code, format string, args ...any) {
	writeHTTPStatus(w, httpCode, status.New(code, wire.ValidUTF8(fmt.Sprintf(format, args...))))
}

func writeHTTPStatus(w http.ResponseWriter, httpCode int, failure *status.Status) {
	body, _ := strictJSON{}.MarshalAppend(nil, failure.Proto())
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(httpCode)
	_, _ = w.Write(body)
}
