package worker

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	"github.com/geospec/geospec/internal/wire"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

const progressEvery = 50 * time.Millisecond

// session is this worker's part in one attempt at a job.
type session struct {
	*service
	attempt *workerv1.Attempt
	stream  workerv1.WorkerService_SessionServer
	plan    *job.Plan
	engine  *engine.Engine
	links   *links
	end     context.CancelFunc
}

// Session implements the worker protocol.
func (w *service) Session(stream workerv1.WorkerService_SessionServer) error {
	// An idle worker gives its memory back, without keeping the caller waiting.
	defer func() { go debug.FreeOSMemory() }()
	ctx, end := context.WithCancel(stream.Context())
	defer end()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	s := &session{service: w, attempt: first.GetOpen().GetAttempt(), stream: stream, end: end}
	if err := s.open(ctx, first.GetOpen()); err != nil {
		return rpc.Status(err)
	}
	defer s.links.Close()
	if err := w.admit(s); err != nil {
		return err
	}
	defer w.forget(s)
	w.log.Info("joined a job", "job", s.attempt.GetJob(), "epoch", s.attempt.GetEpoch(), "rank", s.engine.Rank)

	for response := done(); ; {
		response.BytesSent = s.links.sent.Load()
		if err := stream.Send(response); err != nil {
			return err
		}
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if response, err = s.answer(ctx, request); err != nil {
			return rpc.Status(err)
		}
	}
}

func done() *workerv1.SessionResponse {
	return &workerv1.SessionResponse{Response: &workerv1.SessionResponse_Done{Done: &workerv1.Done{}}}
}

func (s *session) open(ctx context.Context, open *workerv1.Open) (err error) {
	rank, peers := int(open.GetRank()), open.GetPeers()
	// An address can pass to a new process while its old owner is still listed.
	if rank >= len(peers) || peers[rank].GetId() != s.self.GetId() {
		return status.Error(codes.Unavailable, "another worker has taken its address")
	}
	if owner, err := s.store.Owner(ctx); err != nil {
		return err
	} else if owner != open.GetCluster() {
		return errors.New("its --store is not the coordinator's")
	}
	if s.plan, err = job.Restore(ctx, open.GetSpec(), s.store.Dataset); err != nil {
		return err
	}
	s.links = newLinks(ctx, s.transport, s.attempt, peers, rank)
	s.engine, err = engine.New(engine.Config{
		Layout: engine.Layout{
			Rows: s.plan.Rows, Engines: len(peers),
			Owners: wire.Map(open.GetOwners(), func(owner uint32) int { return int(owner) }),
		},
		Rank: rank, Peers: s.links, Threads: int(open.GetThreads()),
	})
	return err
}

// admit lists a session, and ends any older attempt at its job.
func (w *service) admit(s *session) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if other := w.sessions[s.attempt.GetJob()]; other != nil {
		if other.attempt.GetEpoch() >= s.attempt.GetEpoch() {
			return status.Errorf(codes.AlreadyExists, "attempt %d at this job is under way", other.attempt.GetEpoch())
		}
		other.end()
	}
	w.sessions[s.attempt.GetJob()] = s
	return nil
}

func (w *service) forget(s *session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sessions[s.attempt.GetJob()] == s {
		delete(w.sessions, s.attempt.GetJob())
	}
}

func (s *session) answer(ctx context.Context, request *workerv1.SessionRequest) (*workerv1.SessionResponse, error) {
	switch request := request.GetRequest().(type) {
	case *workerv1.SessionRequest_Load:
		if err := s.links.connect(); err != nil {
			return nil, err
		}
		loaded, err := s.plan.Load(ctx, s.engine, s.self.GetMemoryBytes(), s.progress())
		return &workerv1.SessionResponse{Response: &workerv1.SessionResponse_Loaded{Loaded: wire.EncodeLoaded(loaded)}}, err
	case *workerv1.SessionRequest_Batch:
		trees, err := s.engine.RunPartial(ctx, request.Batch.GetFirst(), wire.Map(request.Batch.GetOps(), wire.DecodeOp))
		return &workerv1.SessionResponse{Response: &workerv1.SessionResponse_Partials{Partials: wire.EncodePartials(trees)}}, err
	case *workerv1.SessionRequest_Export:
		return done(), s.engine.Export(ctx, wire.DecodeExport(request.Export), s.writePart)
	default:
		return nil, status.Error(codes.Unimplemented, "the request is out of place, or from a later version")
	}
}

// progress returns a function that any thread may call as often as it likes.
func (s *session) progress() func(share float64) {
	var (
		mu   sync.Mutex
		last time.Time
	)
	return func(share float64) {
		if !mu.TryLock() {
			return
		}
		defer mu.Unlock()
		if time.Since(last) >= progressEvery {
			last = time.Now()
			// A broken stream also ends the session's context.
			_ = s.stream.Send(&workerv1.SessionResponse{Response: &workerv1.SessionResponse_Progress{Progress: share}})
		}
	}
}

func (s *session) writePart(ctx context.Context, name string, firstRow int, write func(io.Writer) error) error {
	part := store.Part{Job: s.attempt.GetJob(), Epoch: s.attempt.GetEpoch(), Array: name, FirstRow: firstRow}
	return s.store.WritePart(ctx, part, write)
}
