package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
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
	ctx     context.Context
	cancel  context.CancelFunc
	attempt *workerv1.Attempt
	peers   []*workerv1.Peer
	rank    int

	out     []io.Writer
	readers []*io.PipeReader
	writers []*io.PipeWriter
	sent    atomic.Uint64
}

func newLinks(ctx context.Context, attempt *workerv1.Attempt, peers []*workerv1.Peer, rank int) *links {
	l := &links{attempt: attempt, peers: peers, rank: rank, out: make([]io.Writer, len(peers))}
	l.ctx, l.cancel = context.WithCancel(ctx)
	for range peers {
		reader, writer := io.Pipe()
		l.readers, l.writers = append(l.readers, reader), append(l.writers, writer)
	}
	return l
}

func (l *links) To(peer int) io.Writer   { return l.out[peer] }
func (l *links) From(peer int) io.Reader { return l.readers[peer] }

func (l *links) Close() {
	l.cancel()
	for peer, writer := range l.writers {
		writer.CloseWithError(l.broken(peer, context.Canceled))
	}
}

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
		l.out[peer] = rpc.Sender(func(data []byte) error {
			l.sent.Add(uint64(len(data)))
			if err := stream.Send(&workerv1.ExchangeRequest{Data: data}); err != nil {
				_, cause := stream.CloseAndRecv()
				return l.broken(peer, cmp.Or(cause, err))
			}
			return nil
		})
	}
	return nil
}

func (l *links) dial(address string) (workerv1.WorkerService_ExchangeClient, error) {
	conn, err := rpc.Dial(address, grpc.WithNoProxy())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	stream, err := workerv1.NewWorkerServiceClient(conn).Exchange(l.ctx)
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
	for pipe := links.writers[peer]; ; {
		message, err := stream.Recv()
		if err == nil {
			_, err = pipe.Write(message.GetData())
		}
		if errors.Is(err, io.ErrClosedPipe) {
			return status.Error(codes.Aborted, "it has left the job")
		} else if err != nil {
			pipe.CloseWithError(links.broken(peer, err))
			return err
		}
	}
}
