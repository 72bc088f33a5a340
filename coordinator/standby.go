package coordinator

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/rpc"
)

// forwardedHeader marks a call that a standby has passed on.
const forwardedHeader = "geospec-forwarded"

// follower keeps a standby's route pointing at the leader.
type follower struct {
	*coordinator
	address string
	cancel  context.CancelFunc
	group   sync.WaitGroup
}

// follow turns to the leader at an address, unless it follows that one already.
func (f *follower) follow(ctx context.Context, address string) {
	if address == f.address {
		return
	}
	f.stop()
	f.log.Info("standing by", "leader", address)
	f.address = address
	ctx, f.cancel = context.WithCancel(ctx)
	f.group.Go(func() {
		var warned time.Time
		for err := f.track(ctx, address); membership.Pause(ctx); err = f.track(ctx, address) {
			if time.Since(warned) > time.Minute {
				warned = time.Now()
				f.log.Warn("the leader is out of reach", "leader", address, "error", err)
			}
		}
	})
}

func (f *follower) stop() {
	if f.cancel != nil {
		f.cancel()
	}
	f.group.Wait()
}

// track routes calls to the leader whenever it says that it serves, until the link breaks.
func (f *follower) track(ctx context.Context, address string) error {
	conn, err := rpc.Dial(address, append([]grpc.DialOption{grpc.WithNoProxy()}, f.config.Transport.ToCoordinator...)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer f.router.change(func() { f.router.leader = nil })
	states, err := grpc_health_v1.NewHealthClient(conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	for {
		state, err := states.Recv()
		if err != nil {
			return err
		}
		f.router.change(func() {
			if f.router.leader = nil; state.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING {
				f.router.leader = conn
			}
		})
	}
}

// opaque carries any message unchanged, as fields that it does not know.
type opaque = emptypb.Empty

func forwarded(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, forwardedHeader, "1")
}

func forwardUnary(ctx context.Context, leader *grpc.ClientConn, method string, request any) (any, error) {
	response := &opaque{}
	return response, leader.Invoke(forwarded(ctx), method, request, response)
}

// forwardStream relays a stream of any kind. The caller ends ctx afterwards.
func forwardStream(ctx context.Context, leader *grpc.ClientConn, method string, client grpc.ServerStream) error {
	ctx, abandon := context.WithCancel(forwarded(ctx))
	defer abandon()
	upstream, err := leader.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err != nil {
		return err
	}
	// This ends with the call at the latest. If a send fails, the receive below says why.
	go func() {
		for {
			message := &opaque{}
			switch err := client.RecvMsg(message); {
			case errors.Is(err, io.EOF):
				_ = upstream.CloseSend()
				return
			case err != nil:
				abandon()
				return
			case upstream.SendMsg(message) != nil:
				return
			}
		}
	}()
	for {
		message := &opaque{}
		if err := upstream.RecvMsg(message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := client.SendMsg(message); err != nil {
			return err
		}
	}
}
