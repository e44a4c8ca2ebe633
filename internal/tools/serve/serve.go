// Package serve runs a data folder's server as a process: its ports, its memory and its end.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/base/collector"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/internal/tools/local"
	"github.com/sluice/sluice/server"
)

// Options says what to serve, and where.
type Options struct {
	// Listen is the address for gRPC. HTTP may be empty or "off".
	Listen, HTTP string
	Credentials  server.CredentialFiles
	// DrainTimeout is how long open calls may take to finish at the end.
	DrainTimeout time.Duration
	Server       server.Options
	// Store.Limits.Memory is for the store and the server together.
	Store store.Options
}

// Addresses says where a server listens.
type Addresses struct {
	GRPC string `json:"grpc"`
	HTTP string `json:"http,omitempty"`
}

// Run serves until ctx ends or the store fails, and then lets open calls finish.
// It calls ready once every model has been recovered.
func Run(ctx context.Context, o Options, ready func(Addresses)) (err error) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	if o.Server.Credentials, err = server.LoadCredentials(o.Credentials); err != nil {
		return err
	}
	shareMemory(&o.Store.Limits, &o.Server)
	rpc, err := o.bind("listen", o.Listen)
	if err != nil {
		return err
	}
	at := Addresses{GRPC: rpc.Addr().String()}
	var web net.Listener
	if o.HTTP != "off" && o.HTTP != "" {
		if web, err = o.bind("http", o.HTTP); err != nil {
			return err
		}
		at.HTTP = web.Addr().String()
	}
	st, err := store.Open(ctx, o.Store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()

	log, srv := o.Server.Logger, server.New(st, o.Server)
	defer o.drain(srv)
	failed := make(chan error, 3)
	go func() { failed <- srv.Serve(rpc) }()
	if web != nil {
		go func() { failed <- srv.ServeWeb(web) }()
	}
	if socket, err := local.Listen(o.Store.Dir); err != nil {
		log.Warn("commands will need --server, because the data folder cannot hold a socket", "error", err)
	} else {
		go func() { failed <- srv.ServeTrusted(socket) }()
	}
	log.Info("listening", "grpc", at.GRPC, "http", at.HTTP, "data", o.Store.Dir,
		"tls", o.Credentials.Cert != "", "tokens", o.Credentials.Tokens != "", "max_memory", o.Server.Memory)

	recovered := make(chan error, 1)
	go func() { recovered <- srv.WaitReady(ctx) }()
	for {
		select {
		case err := <-recovered:
			if err == nil {
				log.Info("ready", "models", st.Stats().Models)
				ready(at)
			}
		case <-hangups:
			srv.Reload()
		case err := <-failed:
			return err
		case err := <-st.Failed():
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// bind opens the address that a flag names, if it is safe to serve there.
func (o *Options) bind(flag, address string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || address == "" {
		return nil, fmt.Errorf("--%s is %q; give HOST:PORT, such as 127.0.0.1:7420", flag, address)
	}
	if err := o.Server.CheckAddress(addr); err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --%s", err, flag)
	}
	return listener, nil
}

func (o *Options) drain(srv *server.Server) {
	o.Server.Logger.Info("draining", "timeout", o.DrainTimeout.String())
	ctx, cancel := context.WithTimeout(context.Background(), o.DrainTimeout)
	defer cancel()
	if err := srv.Shutdown(ctx); err != nil {
		o.Server.Logger.Warn("cut off the calls that were still open; nothing acknowledged is lost", "error", err)
	}
}

// shareMemory divides --max-memory between the store and the server. It also has
// the garbage collector stay close to it, where it would let the heap double.
func shareMemory(l *store.Limits, o *server.Options) {
	o.Memory = l.Memory
	l.Memory -= server.RequestReserve(o.Memory)
	if most := int(o.Memory / 6); l.RequestBytes > most {
		l.RequestBytes = most
		o.Logger.Info("lowered --max-request-bytes to fit --max-memory", "max_request_bytes", most)
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), o.Memory+o.Memory/16))
	collector.SetGrowth(30) // most of the heap is weights, which hold no pointers, so collecting is cheap
}
