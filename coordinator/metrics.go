package coordinator

import (
	"strings"

	grpcmetrics "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var (
	leaderGauge  = prometheus.NewDesc("geospec_leader", "1 if this coordinator leads, else 0.", nil, nil)
	jobsGauge    = prometheus.NewDesc("geospec_jobs", "Jobs that have not ended.", []string{"state"}, nil)
	workersGauge = prometheus.NewDesc("geospec_workers", "Registered workers.", []string{"state"}, nil)
	wantedGauge  = prometheus.NewDesc("geospec_workers_wanted", "The fewest workers on which all unfinished jobs could run at once.", nil, nil)
)

// metrics is a coordinator's [prometheus.Collector]. No label takes a value from a user.
type metrics struct {
	router                  *router
	calls                   *grpcmetrics.ServerMetrics
	finished                *prometheus.CounterVec
	queueWait               prometheus.Histogram
	recoveries, checkpoints prometheus.Counter
}

func newMetrics(r *router) *metrics {
	m := &metrics{
		router: r, calls: grpcmetrics.NewServerMetrics(),
		finished: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "geospec_jobs_finished_total", Help: "Jobs that ended under this coordinator.",
		}, []string{"state"}),
		queueWait: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "geospec_job_queue_seconds", Help: "Time from a job's creation to its first start.",
			Buckets: prometheus.ExponentialBuckets(0.01, 4, 12),
		}),
		recoveries: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "geospec_job_recoveries_total", Help: "Times that a job went on after a failure.",
		}),
		checkpoints: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "geospec_job_checkpoints_total", Help: "Checkpoints committed.",
		}),
	}
	for _, state := range endStates {
		m.finished.WithLabelValues(stateLabel(state))
	}
	return m
}

func stateLabel(state geospecv1.JobState) string {
	return strings.ToLower(strings.TrimPrefix(state.String(), "JOB_STATE_"))
}

// recorded counts what a write changed.
func (m *metrics) recorded(before, after *storev1.JobRecord) {
	j := after.GetJob()
	if before.GetJob().GetStartTime() == nil && j.GetStartTime() != nil {
		m.queueWait.Observe(max(0, j.GetStartTime().AsTime().Sub(j.GetCreateTime().AsTime()).Seconds()))
	}
	if ended(j) {
		m.finished.WithLabelValues(stateLabel(j.GetState())).Inc()
	}
	m.recoveries.Add(max(0, float64(after.GetRecoveries())-float64(before.GetRecoveries())))
	if len(after.GetCheckpoints()) > 0 {
		for _, known := range before.GetCheckpoints() {
			if proto.Equal(known, after.GetCheckpoints()[0]) {
				return
			}
		}
		m.checkpoints.Inc()
	}
}

func (m *metrics) counters() []prometheus.Collector {
	return []prometheus.Collector{m.calls, m.finished, m.queueWait, m.recoveries, m.checkpoints}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, counter := range m.counters() {
		counter.Describe(out)
	}
	for _, gauge := range []*prometheus.Desc{leaderGauge, jobsGauge, workersGauge, wantedGauge} {
		out <- gauge
	}
}

// Collect leaves the cluster's gauges to the leader, so that they add up over coordinators.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, counter := range m.counters() {
		counter.Collect(out)
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	q := m.router.leading()
	if q == nil {
		gauge(leaderGauge, 0)
		return
	}
	jobs, workers, wanted := map[string]int{"queued": 0, "running": 0}, map[string]int{"ready": 0, "leaving": 0}, 0
	q.mu.Lock()
	for _, e := range q.jobs {
		jobs[stateLabel(e.record.GetJob().GetState())]++
		wanted += e.wanted
	}
	for _, w := range q.workers {
		if w.GetLeaving() {
			workers["leaving"]++
		} else {
			workers["ready"]++
		}
	}
	q.mu.Unlock()

	gauge(leaderGauge, 1)
	gauge(wantedGauge, wanted)
	for state, count := range jobs {
		gauge(jobsGauge, count, state)
	}
	for state, count := range workers {
		gauge(workersGauge, count, state)
	}
}
