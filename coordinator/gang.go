package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/wire"
	"github.com/geospec/geospec/pkg/linalg"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// When a worker fails, its peers report broken links. The real cause has this long
// to arrive.
const causeGrace = 2 * time.Second

var errLost = errors.New("was lost")

// gang is the workers of one attempt at a job, as a [job.Machine]. The first
// failure ends its context, and with it every session.
type gang struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	layout  engine.Layout
	members []*member // by rank
}

type member struct {
	*geospecv1.Worker
	threads   uint32
	conn      *grpc.ClientConn
	stream    workerv1.WorkerService_SessionClient
	bytesSent uint64
}

func (m *member) lost(why string) error {
	return fmt.Errorf("worker %s at %s %w: %s", m.GetId(), m.GetAddress(), errLost, why)
}

// openGang opens sessions on as many of the workers as the layout uses.
func openGang(ctx context.Context, transport rpc.Transport, cluster string, record *storev1.JobRecord, layout engine.Layout, workers []*geospecv1.Worker) (*gang, error) {
	g := &gang{layout: layout}
	g.ctx, g.fail = context.WithCancelCause(ctx)
	var peers []*workerv1.Peer
	for _, w := range workers[:layout.Engines] {
		g.members = append(g.members, &member{Worker: w, threads: threadsOn(w, record.GetJob().GetPlacement())})
		peers = append(peers, &workerv1.Peer{Id: w.GetId(), Address: w.GetAddress()})
	}
	owners := wire.Map(layout.Owners, func(owner int) uint32 { return uint32(owner) })
	err := g.each(func(rank int, m *member) (err error) {
		if m.conn, err = transport.DialWorker(m.GetAddress()); err != nil {
			return err
		}
		if m.stream, err = workerv1.NewWorkerServiceClient(m.conn).Session(g.ctx); err != nil {
			return err
		}
		_, err = m.call(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Open{Open: &workerv1.Open{
			Attempt: &workerv1.Attempt{Job: record.GetJob().GetId(), Epoch: record.GetEpoch()},
			Spec:    record.GetJob().GetSpec(), Owners: owners, Peers: peers, Rank: uint32(rank), Threads: m.threads,
			Cluster: cluster,
		}}}, nil)
		return err
	})
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *gang) close() {
	g.fail(context.Canceled)
	for _, m := range g.members {
		if m.conn != nil {
			_ = m.conn.Close() // fails only on a second call
		}
	}
}

// call sends a request and waits for its answer.
func (m *member) call(request *workerv1.SessionRequest, progress func(share float64)) (*workerv1.SessionResponse, error) {
	// If the send fails, the receive says why.
	_ = m.stream.Send(request)
	for {
		response, err := m.stream.Recv()
		if err != nil {
			return nil, err
		}
		if _, interim := response.GetResponse().(*workerv1.SessionResponse_Progress); !interim {
			m.bytesSent = response.GetBytesSent()
			return response, nil
		}
		if progress != nil {
			progress(response.GetProgress())
		}
	}
}

// each does something with every member at once, and returns the cause of any failure.
func (g *gang) each(do func(rank int, m *member) error) error {
	var group sync.WaitGroup
	for rank, m := range g.members {
		group.Go(func() {
			if err := do(rank, m); err != nil {
				g.blame(m, err)
			}
		})
	}
	group.Wait()
	return context.Cause(g.ctx)
}

func (g *gang) blame(m *member, err error) {
	code, err := status.Code(err), rpc.Plain(err)
	if code == codes.Aborted {
		select {
		case <-g.ctx.Done():
		case <-time.After(causeGrace):
		}
	}
	switch {
	case code == codes.Unavailable || code == codes.Canceled:
		g.fail(m.lost(err.Error()))
	case fault.IsInput(err):
		g.fail(err)
	default:
		g.fail(fmt.Errorf("worker %s at %s failed: %w", m.GetId(), m.GetAddress(), err))
	}
}

// broadcast returns every member's answer to one request.
func (g *gang) broadcast(request *workerv1.SessionRequest, progress func(rank int, share float64)) ([]*workerv1.SessionResponse, error) {
	responses := make([]*workerv1.SessionResponse, len(g.members))
	return responses, g.each(func(rank int, m *member) (err error) {
		responses[rank], err = m.call(request, func(share float64) { progress(rank, share) })
		return err
	})
}

func noProgress(int, float64) {}

// The methods below run under the gang's own context, which their callers pass.

func (g *gang) Rows() int { return g.layout.Rows }

func (g *gang) Load(_ context.Context, progress func(share float64)) (engine.Loaded, error) {
	var mu sync.Mutex
	shares, total := make([]float64, len(g.members)), 0.0
	request := &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Load{Load: &workerv1.Load{}}}
	responses, err := g.broadcast(request, func(rank int, share float64) {
		mu.Lock()
		defer mu.Unlock()
		total, shares[rank] = total+share-shares[rank], share
		progress(total / float64(len(shares)))
	})
	var loaded engine.Loaded
	for _, response := range responses {
		loaded.Add(wire.DecodeLoaded(response.GetLoaded()))
	}
	return loaded, err
}

func (g *gang) Run(_ context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	batch := &workerv1.Batch{First: first, Ops: wire.Map(ops, wire.EncodeOp)}
	responses, err := g.broadcast(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Batch{Batch: batch}}, noProgress)
	if err != nil {
		return nil, err
	}
	trees := make([]engine.Tree, len(ops))
	for _, response := range responses {
		if err := wire.AddPartials(trees, response.GetPartials()); err != nil {
			return nil, err
		}
	}
	return engine.Totals(ops, trees), nil
}

func (g *gang) Export(_ context.Context, export engine.Export) error {
	_, err := g.broadcast(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Export{Export: wire.EncodeExport(export)}}, noProgress)
	return err
}

func (g *gang) Describe() *geospecv1.Run {
	run := &geospecv1.Run{Workers: uint32(len(g.members))}
	var tiers []string
	for _, m := range g.members {
		run.Threads += m.threads
		run.BytesSent += m.bytesSent
		tiers = append(tiers, m.GetKernel())
	}
	slices.Sort(tiers)
	run.Kernel = strings.Join(slices.Compact(tiers), ",")
	return run
}
