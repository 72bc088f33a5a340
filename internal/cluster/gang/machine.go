package gang

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/geospec/geospec/internal/cluster/checkpoint"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/linalg"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// machine is one attempt's workers as a [job.Machine]. Its methods run under the
// gang's own context, which their callers pass.
type machine struct {
	*run
	*gang
	epoch     uint64
	placement *geospecv1.Placement
	layout    engine.Layout
	bytes     uint64  // set aside on each worker
	entries   []int64 // by rank

	base  *storev1.Checkpoint // that the attempt began from; empty if none
	saved uint64              // the operations that the last checkpoint follows
	next  uint64              // the number of the next operation
	live  map[uint32]int      // the width of each block
	clock clock
	total *geospecv1.Run // the counts so far

	began   time.Time
	warmUp  time.Duration // from then until it did work that no earlier attempt had
	solving bool

	// What the watcher and the solver tell each other.
	loading atomic.Bool
	change  atomic.Int32 // a [rules.Change]

	reporter reporter
}

func (m *machine) Rows() int { return m.layout.Rows }

func (m *machine) parts() []uint32 {
	return wire.Map(m.layout.Runs(), func(run engine.Span) uint32 { return uint32(run.First) })
}

// Load brings the workers to the last checkpoint, or to the start.
func (m *machine) Load(ctx context.Context, progress func(share float64)) (engine.Loaded, error) {
	start := time.Now()
	loaded, err := m.build(ctx, progress)
	if !m.loaded {
		m.building += time.Since(start).Seconds()
	}
	if err != nil {
		return loaded, err
	}
	if m.graph == nil {
		m.graph = wire.EncodeLoaded(loaded)
	}
	if !m.loaded {
		m.loaded = true
		m.recovery.Built()
	}
	m.Host.Built(true)
	whole := wire.DecodeLoaded(m.graph)
	if loaded.Stats != whole.Stats {
		return loaded, errors.New("internal error: the rebuilt graph is not the one that was lost")
	}
	return whole, m.restore(ctx)
}

func (m *machine) build(ctx context.Context, progress func(share float64)) (loaded engine.Loaded, err error) {
	var saved []string
	if m.epoch > 1 && m.Plan.Joins() {
		if saved, err = checkpoint.TileObjects(ctx, m.Store, m.ID); err != nil {
			return loaded, err
		}
	}
	m.loading.Store(true)
	defer m.loading.Store(false)
	shares, sum := make([]float64, len(m.members)), 0.0
	responses, err := m.ask(func(to *member) *workerv1.SessionRequest {
		load := &workerv1.Load{FirstWorkers: m.Host.Record().GetFirstWorkers(), SaveEvery: durationpb.New(m.pace.JoinInterval())}
		for i := to.rank; i < len(saved); i += len(m.members) {
			load.Pieces = append(load.Pieces, saved[i])
		}
		return &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Load{Load: load}}
	}, func(rank int, share float64) {
		sum, shares[rank] = sum+share-shares[rank], share
		mean := min(1, sum/float64(len(shares)))
		m.recovery.Building(mean)
		m.priceJoin(mean)
		progress(mean)
	})
	for _, response := range responses {
		loaded.Add(wire.DecodeLoaded(response.GetLoaded()))
		m.entries = append(m.entries, response.GetLoaded().GetEntries())
	}
	return loaded, err
}

func (m *machine) replaying() bool { return m.next < m.base.GetOperations() }

func (m *machine) Run(ctx context.Context, first uint64, ops []linalg.Op) (results [][]float64, err error) {
	if m.replaying() {
		if err = context.Cause(ctx); err == nil {
			results, err = m.journal.Replay(first, ops)
		}
		m.clock.since = time.Now()
	} else if err = m.safePoint(ctx, ops); err == nil {
		results, err = m.perform(first, ops)
	}
	if err != nil {
		m.fail(err)
		return nil, err
	}
	m.next += uint64(len(ops))
	m.count(ops)
	return results, nil
}

func (m *machine) perform(first uint64, ops []linalg.Op) ([][]float64, error) {
	results, err := m.runBatch(first, ops)
	if err != nil {
		return nil, err
	}
	return results, m.journal.Record(first, ops, results)
}

// count keeps track of the live blocks and of the work done.
func (m *machine) count(ops []linalg.Op) {
	m.total.RoundTrips++
	for _, op := range ops {
		switch op := op.(type) {
		case *linalg.OpNew:
			m.live[op.Block.ID] = op.Block.Width
		case *linalg.OpFree:
			for _, b := range op.Blocks {
				delete(m.live, b.ID)
			}
		case *linalg.OpProduct:
			if !op.Squared {
				m.total.Products++
				m.total.ProductColumns += uint64(op.X.Width)
			}
		}
	}
}

func (m *machine) liveBlocks() linalg.Tall {
	var blocks linalg.Tall
	for id, width := range m.live {
		blocks = append(blocks, linalg.Block{ID: id, Width: width})
	}
	slices.SortFunc(blocks, func(a, b linalg.Block) int { return int(a.ID) - int(b.ID) })
	return blocks
}

func (m *machine) Export(_ context.Context, export engine.Export) error {
	if m.replaying() {
		return checkpoint.ErrDiverged
	}
	_, err := m.broadcast(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Export{Export: wire.EncodeExport(export)}})
	return err
}

func (m *machine) Timings() *geospecv1.Timings {
	return &geospecv1.Timings{GraphSeconds: m.building, SolveSeconds: m.clock.seconds()}
}

func (m *machine) Expired(seconds float64) bool { return m.clock.expired(seconds) }
