package worker

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/rpc"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// links is a session's byte streams to and from its peers. Each direction is an
// Exchange call, whose flow control bounds what is in flight.
type links struct {
	ctx       context.Context
	cancel    context.CancelFunc
	attempt   *workerv1.Attempt
	peers     []*workerv1.Peer
	rank      int
	transport rpc.Transport

	out  []io.Writer
	in   []*inbox
	sent atomic.Uint64
}

func newLinks(ctx context.Context, transport rpc.Transport, attempt *workerv1.Attempt, peers []*workerv1.Peer, rank int) *links {
	l := &links{transport: transport, attempt: attempt, peers: peers, rank: rank, out: make([]io.Writer, len(peers))}
	l.ctx, l.cancel = context.WithCancel(ctx)
	for range peers {
		l.in = append(l.in, newInbox(l.ctx))
	}
	return l
}

func (l *links) To(peer int) io.Writer   { return l.out[peer] }
func (l *links) From(peer int) io.Reader { return l.in[peer] }
func (l *links) Close()                  { l.cancel() }

// broken describes a failed link. Its code tells the coordinator that the cause
// probably lies with another worker.
func (l *links) broken(peer int, err error) error {
	return status.Errorf(codes.Aborted, "its link with worker %s at %s broke: %v",
		l.peers[peer].GetId(), l.peers[peer].GetAddress(), rpc.Plain(err))
}

// connect opens the outgoing streams.
func (l *links) connect() error {
	for peer := range l.peers {
		if peer == l.rank {
			continue
		}
		stream, err := l.dial(l.peers[peer].GetAddress())
		if err != nil {
			return l.broken(peer, err)
		}
		l.out[peer] = outlet{l, peer, stream}
	}
	return nil
}

// outlet writes to one peer.
type outlet struct {
	*links
	peer   int
	stream workerv1.WorkerService_ExchangeClient
}

func (o outlet) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, rpc.ChunkBytes) {
		o.sent.Add(uint64(len(chunk)))
		if err := o.stream.SendMsg(newFrame(chunk)); err != nil {
			_, cause := o.stream.CloseAndRecv()
			return 0, o.broken(o.peer, cmp.Or(cause, err))
		}
	}
	return len(p), nil
}

func (l *links) dial(address string) (workerv1.WorkerService_ExchangeClient, error) {
	conn, err := l.transport.DialWorker(address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	stream, err := workerv1.NewWorkerServiceClient(conn).Exchange(l.ctx, grpc.ForceCodecV2(newFrameCodec()))
	if err != nil {
		return nil, err
	}
	return stream, stream.Send(&workerv1.ExchangeRequest{Attempt: l.attempt, Rank: uint32(l.rank)})
}

// Exchange implements the worker protocol.
func (w *service) Exchange(stream workerv1.WorkerService_ExchangeServer) error {
	hello, err := stream.Recv()
	if err != nil {
		return err
	}
	w.mu.Lock()
	s := w.sessions[hello.GetAttempt().GetJob()]
	w.mu.Unlock()
	peer := int(hello.GetRank())
	if s == nil || s.attempt.GetEpoch() != hello.GetAttempt().GetEpoch() || peer >= len(s.links.peers) {
		return status.Error(codes.Aborted, "it is not in this attempt at the job")
	}

	// This stream can outlive the session, and must not keep its engine in memory.
	links := s.links
	for in := links.in[peer]; ; {
		var f frame
		if err := stream.RecvMsg(&f); err != nil {
			in.fail(links.broken(peer, err))
			return err
		}
		if !in.put(f) {
			return status.Error(codes.Aborted, "it has left the job")
		}
	}
}
