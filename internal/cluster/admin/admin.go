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

	"github.com/geospec/geospec/internal/cluster/peer"
)

// Port is a running admin server.
type Port struct {
	Address string
	Metrics *prometheus.Registry

	ready  atomic.Bool
	server http.Server
}

// Profiles says who gets /debug/pprof/.
type Profiles struct {
	Served  bool
	Private bool // only this process's user and root, on loopback
}

// Listen serves /healthz, /readyz and /metrics until Close. They hold no job data, and are
// open to all, since monitors run as other users.
func Listen(ctx context.Context, address string, profiles Profiles) (*Port, error) {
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
	if profiles.Served {
		routes.Handle("/debug/pprof/", profiles.guard(pprof.Index))
		routes.Handle("/debug/pprof/profile", profiles.guard(pprof.Profile))
		routes.Handle("/debug/pprof/trace", profiles.guard(pprof.Trace))
	}
	p.server.Handler, p.server.ReadHeaderTimeout, p.server.IdleTimeout = routes, 10*time.Second, 5*time.Minute
	go func() { _ = p.server.Serve(listener) }() // a port that has failed fails its probes
	return p, nil
}

func (p Profiles) guard(serve http.HandlerFunc) http.HandlerFunc {
	if !p.Private {
		return serve
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := peer.Admit(r.Context(), fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)), r.RemoteAddr); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		serve(w, r)
	}
}

// SetReady sets the answer of /readyz, which starts as no.
func (p *Port) SetReady(ready bool) { p.ready.Store(ready) }

// Close stops serving.
func (p *Port) Close() error { return p.server.Close() }
