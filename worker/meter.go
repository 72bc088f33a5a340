package worker

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/protobuf/proto"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// metrics counts over all jobs what a tally counts for one.
type metrics struct {
	computing, sending, waiting, sent, received, pairs prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, h *holdings) *metrics {
	auto := promauto.With(registry)
	gauge := func(name, help string, value func() float64) {
		auto.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("geospec_worker_jobs", "Jobs that this worker is working on.", func() float64 { return float64(len(h.sessions())) })
	gauge("geospec_worker_promised_bytes", "Memory set aside for the jobs that it holds.", func() float64 { return float64(h.promised()) })
	gauge("geospec_worker_kept_bytes", "Memory in the graphs that it keeps for later jobs.", func() float64 { return float64(h.spare()) })
	seconds := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "geospec_worker_seconds_total", Help: "Time in jobs, by activity. Sending overlaps the others.",
	}, []string{"activity"})
	bytes := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "geospec_worker_exchange_bytes_total", Help: "Bytes to and from other workers.",
	}, []string{"direction"})
	return &metrics{
		computing: seconds.WithLabelValues("computing"), sending: seconds.WithLabelValues("sending"), waiting: seconds.WithLabelValues("waiting"),
		sent: bytes.WithLabelValues("sent"), received: bytes.WithLabelValues("received"),
		pairs: auto.NewCounter(prometheus.CounterOpts{Name: "geospec_worker_pairs_tested_total", Help: "Pairs tested by threshold joins."}),
	}
}

// meter has a session's counters as they were last added to its tally.
type meter struct {
	*metrics
	at     time.Time
	idle   time.Duration // since then, between an answer and the next request
	waited time.Duration
	pairs  int64
}

func (m *meter) start(totals *metrics) { m.metrics, m.at = totals, time.Now() }

// resume marks the arrival of a request.
func (m *meter) resume() { m.idle = time.Since(m.at) }

// tallied brings the tally up to date, and returns a copy. Calls must not overlap.
func (s *session) tallied(solving bool) *geospecv1.WorkerShare {
	m, tally, now := &s.meter, s.tally, time.Now()
	waiting := m.idle
	if s.engine != nil {
		waited, pairs := s.engine.Waited(), s.engine.PairsTested()
		sent, received, sending := s.links.sent.Swap(0), s.links.received.Swap(0), time.Duration(s.links.sending.Swap(0))
		waiting += waited - m.waited
		add(&tally.PairsTested, m.metrics.pairs, uint64(pairs-m.pairs))
		add(&tally.BytesSent, m.sent, sent)
		add(&tally.BytesReceived, m.received, received)
		add(&tally.SendSeconds, m.sending, sending.Seconds())
		card := s.engine.GPUUse()
		tally.Gpu, tally.GpuError = cmp.Or(tally.GetGpu(), card.Name), cmp.Or(tally.GetGpuError(), card.Error)
		tally.PassSeconds += s.engine.TakePassTime().Seconds()
		if m.waited, m.pairs = waited, pairs; solving {
			tally.SolveBytesReceived += received
		}
	}
	add(&tally.WaitSeconds, m.waiting, waiting.Seconds())
	add(&tally.ComputeSeconds, m.computing, max(0, now.Sub(m.at)-waiting).Seconds())
	m.at, m.idle = now, 0
	return proto.CloneOf(tally)
}

func add[T uint64 | float64](field *T, counter prometheus.Counter, amount T) {
	*field += amount
	counter.Add(float64(amount))
}
