package server

import (
	"context"
	"time"

	"google.golang.org/grpc/health/grpc_health_v1"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

const watchInterval = 500 * time.Millisecond

// watch follows the store and the credential files until Shutdown.
func (s *Server) watch() {
	go func() { _ = s.WaitReady(s.draining) }() // for its refresh
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.draining.Done():
			return
		case <-ticker.C:
			s.refresh()
			if s.options.Credentials.Changed() {
				s.Reload()
			}
		}
	}
}

// WaitReady returns once recovery is over and the probes say so.
func (s *Server) WaitReady(ctx context.Context) error {
	defer s.refresh()
	return s.store.WaitReady(ctx)
}

// refresh brings the health service and the memory bound up to date.
func (s *Server) refresh() {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	status := grpc_health_v1.HealthCheckResponse_SERVING
	if s.ready() != nil {
		status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	for _, service := range []string{
		"", classifierService.ServiceName, sluicev1.ModelService_ServiceDesc.ServiceName, sluicev1.TextService_ServiceDesc.ServiceName,
		sluicev1.InboxService_ServiceDesc.ServiceName, sluicev1.HistoryService_ServiceDesc.ServiceName,
	} {
		s.health.SetServingStatus(service, status)
	}
	if s.options.Memory > 0 {
		stats := s.store.Stats()
		s.budget.LeaveToModels(stats.MemoryBytes + stats.QueuedBytes)
	}
}

func (s *Server) ready() error {
	if s.draining.Err() != nil {
		return errDraining
	}
	return s.store.Ready()
}

// Reload reads the certificates and tokens again, and ends the calls that are no
// longer allowed. The server does this by itself soon after a file has changed.
func (s *Server) Reload() {
	if s.options.Credentials == nil {
		return
	}
	err := s.options.Credentials.Reload()
	s.calls.review()
	if err != nil {
		s.metrics.reloadFailed.Set(1)
		s.log.Error("a credential file is faulty; only the good lines of a token file hold, and the last good certificates", "error", err)
		return
	}
	s.metrics.reloadFailed.Set(0)
	s.log.Info("reloaded the credentials")
}
