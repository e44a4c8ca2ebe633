package server

import (
	"mime"
	"net/http"
	"slices"
	"strings"

	"connectrpc.com/vanguard"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc/codes"
)

// httpAPI turns HTTP/JSON requests into gRPC calls. It checks each one first,
// because the transcoder's own refusals do not say what to fix.
type httpAPI struct {
	routes     []httpRoute
	maxBytes   int
	transcoder http.Handler
}

func newHTTPAPI(rpc http.Handler, maxBytes int) (*httpAPI, error) {
	routes, err := httpRoutes()
	if err != nil {
		return nil, err
	}
	var rules []*annotations.HttpRule
	var services []*vanguard.Service
	added := map[string]bool{}
	for _, route := range routes {
		rules = append(rules, route.rule)
		if name := string(route.rpc.Parent().FullName()); !added[name] {
			added[name] = true
			services = append(services, vanguard.NewService(name, rpc))
		}
	}
	transcoder, err := vanguard.NewTranscoder(services,
		vanguard.WithRules(rules...),
		vanguard.WithCodec(func(vanguard.TypeResolver) vanguard.Codec { return strictJSON{} }),
		vanguard.WithDefaultServiceOptions(
			vanguard.WithTargetProtocols(vanguard.ProtocolGRPC),
			vanguard.WithTargetCodecs(vanguard.CodecProto),
			vanguard.WithNoTargetCompression(),
			vanguard.WithMaxMessageBufferBytes(uint32(maxBytes)),
		))
	return &httpAPI{routes: routes, maxBytes: maxBytes, transcoder: transcoder}, err
}

func (a *httpAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found := slices.IndexFunc(a.routes, func(route httpRoute) bool {
		return route.method == r.Method && route.path.MatchString(r.URL.Path)
	})
	if found < 0 {
		a.refuseRoute(w, r)
		return
	}
	route := a.routes[found]
	for name := range r.URL.Query() {
		if !route.takesParameter(name) {
			writeHTTPError(w, http.StatusBadRequest, codes.InvalidArgument, "%s takes no query parameter %q; /openapi.json describes it", route, name)
			return
		}
	}
	switch encoding := r.Header.Get("Content-Encoding"); {
	case route.rule.GetBody() == "" && r.ContentLength != 0:
		writeHTTPError(w, http.StatusBadRequest, codes.InvalidArgument, "%s takes no body; put its options in the query", route)
	case !mayBeJSON(r.Header.Get("Content-Type")):
		writeHTTPError(w, http.StatusUnsupportedMediaType, codes.InvalidArgument,
			"the body must be JSON; send the header Content-Type: application/json")
	case encoding != "" && encoding != "identity": // the transcoder would inflate it without bound
		writeHTTPError(w, http.StatusUnsupportedMediaType, codes.InvalidArgument, "send the body uncompressed, without Content-Encoding")
	case r.ContentLength > int64(a.maxBytes):
		writeHTTPError(w, http.StatusRequestEntityTooLarge, codes.ResourceExhausted,
			"the request has %d bytes, and the limit is %d; send it in smaller parts", r.ContentLength, a.maxBytes)
	default:
		r.Header.Set("Content-Type", "application/json")
		r.Header.Del("Accept-Encoding") // or the transcoder offers gRPC a compressor that it lacks
		a.transcoder.ServeHTTP(w, r)
	}
}

// mayBeJSON also accepts what curl -d calls every body. A web page can send that
// type to another origin too, but guardBrowsers has refused it by now.
func mayBeJSON(contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return contentType == "" || mediaType == "application/json" || mediaType == "application/x-www-form-urlencoded"
}

// refuseRoute answers a request that fits no route.
func (a *httpAPI) refuseRoute(w http.ResponseWriter, r *http.Request) {
	var all, methods []string
	for _, route := range a.routes {
		all = append(all, route.String())
		if route.path.MatchString(r.URL.Path) {
			methods = append(methods, route.method)
		}
	}
	if len(methods) == 0 {
		writeHTTPError(w, http.StatusNotFound, codes.NotFound, "there is no route %s %s; the routes are %s", r.Method, r.URL.Path, strings.Join(all, ", "))
		return
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	writeHTTPError(w, http.StatusMethodNotAllowed, codes.Unimplemented, "%s takes %s, not %s", r.URL.Path, strings.Join(methods, " or "), r.Method)
}
