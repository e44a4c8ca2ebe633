// Package server serves a store over gRPC and HTTP. It holds the services and
// the life of a call. Below it, access decides who may call, admission bounds the
// memory of requests, httpapi turns JSON into calls, and console is the web page.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"

	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/server/internal/access"
	"github.com/sluice/sluice/server/internal/admission"
)

// The defaults of Options.
const (
	DefaultMaxStreams     = 4096
	DefaultMaxConnections = 4096
)

// Credentials say who may call.
type Credentials = access.Credentials

// CredentialFiles names the files from which they are read.
type CredentialFiles = access.Files

// LoadCredentials reads the files. It returns nil if none is named.
func LoadCredentials(files CredentialFiles) (*Credentials, error) { return access.Load(files) }

// RequestReserve is the part of a server's memory that models may not take.
func RequestReserve(memory int64) int64 { return admission.Reserve(memory) }

// Options configures a Server. The zero value suits loopback and in-process use.
// The limits on requests and documents are the store's.
type Options struct {
	// Logger receives no document's text. Nil discards the log.
	Logger *slog.Logger
	// Credentials says who may call. If they ask for no token or certificate, as with nil,
	// anybody may score and learn, and only this process's account and root may do more.
	Credentials *Credentials
	// Insecure allows listeners beyond loopback that lack TLS or credentials. Without
	// credentials, it lets everybody do everything.
	Insecure bool
	// Memory bounds models and requests together. Requests get what the models
	// leave, and never less than RequestReserve(Memory). 0 means no bound.
	Memory int64
	// MaxStreams bounds the calls in progress, and MaxConnections each listener's
	// connections.
	MaxStreams, MaxConnections int
	// AllowedHosts lists the names, besides localhost, by which a server that needs
	// no credentials may be reached over HTTP. "*" stands for any.
	AllowedHosts []string
	// Pprof serves Go's profiler to administrators under /debug/pprof/.
	Pprof bool
}

// A Server serves one store on any number of listeners.
type Server struct {
	store    *store.Store
	limits   store.Limits
	options  Options
	log      *slog.Logger
	models   *modelService
	health   *health.Server
	metrics  *metrics
	budget   *admission.Budget
	calls    openCalls
	courtesy courtesy
	// trustedConnections is MaxConnections for ServeTrusted.
	trustedConnections int

	refreshing sync.Mutex
	// reviewing bounds the reviews that are choosing, each of which holds a sample of an inbox.
	reviewing      chan struct{}
	readingHistory chan struct{} // see inTurn

	// draining ends when Shutdown begins.
	draining context.Context
	drain    context.CancelFunc

	mu   sync.Mutex
	rpcs []*grpc.Server
	webs []*http.Server
}

var errDraining = document.Errorf(document.Unavailable, "the server is shutting down; send again what it has not answered")

// New returns a server of st. The caller closes st, after Shutdown.
func New(st *store.Store, options Options) *Server {
	options.MaxStreams = cmp.Or(options.MaxStreams, DefaultMaxStreams)
	options.MaxConnections = cmp.Or(options.MaxConnections, DefaultMaxConnections)
	if !options.Insecure {
		options.Credentials = options.Credentials.ForOwner()
	}
	s := &Server{
		store: st, limits: st.Limits(), options: options, health: health.NewServer(), reviewing: make(chan struct{}, 2),
		readingHistory: make(chan struct{}, 1),
		log:            cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
	}
	if s.options.MaxConnections, s.trustedConnections = connectionsThatFit(options.MaxConnections); s.options.MaxConnections < options.MaxConnections {
		s.log.Info("lowered --max-connections to fit the limit on open files", "max_connections", s.options.MaxConnections)
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.budget = admission.NewBudget(options.Memory, s.limits.RequestBytes, s.log)
	s.metrics = newMetrics(s)
	s.models = &modelService{store: s.store, limits: s.limits, scored: &s.metrics.scoredByModel}
	s.refresh()
	go s.watch()
	return s
}

// registerCalls adds Sluice's own services.
func (s *Server) registerCalls(r registrar) {
	r.RegisterService(&classifierService, s)
	sluicev1.RegisterModelServiceServer(r, s.models)
	sluicev1.RegisterInboxServiceServer(r, inboxService{Server: s})
	sluicev1.RegisterHistoryServiceServer(r, historyService{Server: s})
	sluicev1.RegisterTextServiceServer(r, &textService{store: s.store, limits: s.limits})
}

// Shutdown stops taking requests, answers those that were taken, and ends open
// streams as UNAVAILABLE. If ctx ends first, it cuts off the rest and returns
// ctx's error. Nothing acknowledged is lost either way.
func (s *Server) Shutdown(ctx context.Context) error {
	s.health.Shutdown()
	s.mu.Lock()
	s.drain()
	rpcs, webs := s.rpcs, s.webs
	s.mu.Unlock()
	s.calls.review()

	var stopping sync.WaitGroup
	for _, rpc := range rpcs {
		stopping.Go(rpc.GracefulStop)
	}
	for _, web := range webs {
		stopping.Go(func() { _ = web.Shutdown(ctx) })
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	var errs []error
	select {
	case <-stopped:
	case <-ctx.Done():
		errs = append(errs, ctx.Err())
	}
	for _, web := range webs {
		errs = append(errs, web.Close())
	}
	for _, rpc := range rpcs {
		rpc.Stop()
	}
	return errors.Join(errs...)
}
