package server

import (
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sluice/sluice/document"
)

// metrics has the figures that requests add to. Those that are read from the
// server at each scrape are in collector.go.
type metrics struct {
	registry *prometheus.Registry
	rpc      *grpcprom.ServerMetrics

	learnSeconds, scoreSeconds             prometheus.Observer
	examples, duplicates, rejectedExamples prometheus.Counter
	documents, rejectedDocuments           prometheus.Counter
	scoredByModel                          tally
	panics                                 prometheus.Counter
	reloadFailed                           prometheus.Gauge
}

func newMetrics(s *Server) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), rpc: grpcprom.NewServerMetrics()}
	m.registry.MustRegister(m.rpc, collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)

	seconds := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_request_seconds", Help: "Time from a request's arrival to its answer.",
		Buckets: prometheus.ExponentialBuckets(8e-6, 2, 21),
	}, []string{"operation"})
	m.learnSeconds, m.scoreSeconds = seconds.WithLabelValues("learn"), seconds.WithLabelValues("score")

	examples := with.NewCounterVec(prometheus.CounterOpts{Name: "sluice_examples_total", Help: "Examples answered."}, []string{"outcome"})
	m.examples, m.duplicates = examples.WithLabelValues("learned"), examples.WithLabelValues("duplicate")
	m.rejectedExamples = examples.WithLabelValues("rejected")

	documents := with.NewCounterVec(prometheus.CounterOpts{Name: "sluice_documents_total", Help: "Documents answered."}, []string{"outcome"})
	m.documents, m.rejectedDocuments = documents.WithLabelValues("scored"), documents.WithLabelValues("rejected")

	m.panics = with.NewCounter(prometheus.CounterOpts{Name: "sluice_panics_total", Help: "Panics that were recovered from."})
	m.reloadFailed = with.NewGauge(prometheus.GaugeOpts{
		Name: "sluice_credentials_reload_failed", Help: "1 while a certificate or token file is faulty.",
	})
	return m
}

func (m *metrics) learned(receipt *document.Receipt, start time.Time) {
	m.learnSeconds.Observe(time.Since(start).Seconds())
	m.examples.Add(float64(receipt.Learned))
	m.duplicates.Add(float64(receipt.Duplicates))
	m.rejectedExamples.Add(float64(len(receipt.Rejected)))
}

func (m *metrics) scored(model string, items int, n outcomes, start time.Time) {
	m.scoreSeconds.Observe(time.Since(start).Seconds())
	m.documents.Add(float64(items - n.refused))
	m.rejectedDocuments.Add(float64(n.refused))
	counts := m.scoredByModel.claim(model)
	counts.scored.Add(uint64(items - n.refused))
	counts.unknownInputs.Add(uint64(n.unknownInputs))
	counts.missingInputs.Add(uint64(n.missingInputs))
}
