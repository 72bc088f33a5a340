// Package admin serves a process's probes, metrics and profiles over plain HTTP,
// apart from gRPC, because a kubelet has no certificate.
package admin

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Port is a running admin server.
type Port struct {
	Address string
	Metrics *prometheus.Registry

	ready  atomic.Bool
	server http.Server
}

// Listen serves /healthz, /readyz and /metrics until Close, and /debug/pprof/ if
// profiles is set.
func Listen(ctx context.Context, address string, profiles bool) (*Port, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	p := &Port{Address: listener.Addr().String(), Metrics: prometheus.NewRegistry()}
	p.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !p.ready.Load() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	routes.Handle("GET /metrics", promhttp.HandlerFor(p.Metrics, promhttp.HandlerOpts{}))
	if profiles {
		routes.HandleFunc("/debug/pprof/", pprof.Index)
		routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	p.server.Handler, p.server.ReadHeaderTimeout, p.server.IdleTimeout = routes, 10*time.Second, 5*time.Minute
	go func() { _ = p.server.Serve(listener) }() // a port that has failed fails its probes
	return p, nil
}

// SetReady sets the answer of /readyz, which starts as no.
func (p *Port) SetReady(ready bool) { p.ready.Store(ready) }

// Close stops serving.
func (p *Port) Close() error { return p.server.Close() }
