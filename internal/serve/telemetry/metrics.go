// Package telemetry tells operators what a server does: Prometheus metrics,
// OpenTelemetry spans, and the recent history that the console draws.
//
// The host reports each run that ends to Metrics and to Spans.
package telemetry

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/callscript/engine"
)

// Metrics counts runs. Its labels are names from the source, never data, so they stay bounded.
type Metrics struct {
	registry                  *prometheus.Registry
	runs, branches            *prometheus.CounterVec
	runSeconds, actionSeconds *prometheus.HistogramVec
	// Refused counts the runs that were turned away, and Reloads the reloads, by result.
	Refused, Reloads *prometheus.CounterVec
	// Resumed counts the runs that were taken up from their journals.
	Resumed *prometheus.CounterVec

	mu      sync.Mutex
	history [Periods]Period
}

// NewMetrics returns metrics with a registry of their own.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	registered := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return registered.NewCounterVec(prometheus.CounterOpts{Name: "callscript_" + name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.005, .025, .1, .25, .5, 1, 2, 5, 10, 30, 90, 600}
		options := prometheus.HistogramOpts{Name: "callscript_" + name, Help: help, Buckets: buckets}
		return registered.NewHistogramVec(options, labels)
	}
	m.runs = counter("runs_total", "Runs that ended, by outcome: finished, hangup or failed.", "script", "outcome")
	m.branches = counter("branches_total", "Actions that ended, by the branch that they took.",
		"script", "action", "caption", "branch")
	m.runSeconds = histogram("run_duration_seconds", "How long runs took.", "script")
	m.actionSeconds = histogram("action_duration_seconds", "How long actions took.", "action")
	m.Refused = counter("runs_refused_total", "Runs that were turned away.", "reason")
	m.Resumed = counter("runs_resumed_total", "Runs that were taken up from their journals.", "from")
	m.Reloads = counter("reloads_total", "Reloads of the project.", "result")
	m.registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Watch adds a value that is read at each scrape, with labels as names and values
// in turn. A name that ends in _total is a counter.
func (m *Metrics) Watch(name, help string, read func() float64, labels ...string) {
	options := prometheus.Opts{Name: "callscript_" + name, Help: help, ConstLabels: prometheus.Labels{}}
	for pair := range slices.Chunk(labels, 2) {
		options.ConstLabels[pair[0]] = pair[1]
	}
	if strings.HasSuffix(name, "_total") {
		m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts(options), read))
	} else {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts(options), read))
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Run is one that has ended.
type Run struct {
	Script, Outcome string
	Error           string // if it failed
	Problem         bool
	Took            time.Duration
	Actions         []engine.Taken
}

// Count adds a run.
func (m *Metrics) Count(run Run) {
	m.runs.WithLabelValues(run.Script, run.Outcome).Inc()
	m.runSeconds.WithLabelValues(run.Script).Observe(run.Took.Seconds())
	for _, taken := range run.Actions {
		m.branches.WithLabelValues(run.Script, taken.Action, taken.Caption, taken.Branch).Inc()
		m.actionSeconds.WithLabelValues(taken.Action).Observe(taken.Duration.Seconds())
	}
	m.remember(run)
}
