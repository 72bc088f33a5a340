package coordinator

import (
	"context"
	"errors"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/records"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
)

var errStandby = status.Error(codes.Unavailable, "this coordinator is not the leader")

// leader returns the queue, which only the leader has.
func (c *coordinator) leader() (*queue, error) {
	if q := c.queue.Load(); q != nil {
		return q, nil
	}
	return nil, errStandby
}

// statusInterceptors give every handler's error, or panic, its status code.
func statusInterceptors() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
				response, err := handle(ctx, request)
				return response, apiStatus(err)
			},
			recovery.UnaryServerInterceptor(),
		),
		grpc.ChainStreamInterceptor(
			func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
				return apiStatus(handle(server, stream))
			},
			recovery.StreamServerInterceptor(),
		),
	}
}

func apiStatus(err error) error {
	switch {
	case errors.Is(err, records.ErrNotFound), errors.Is(err, store.ErrNoDataset):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, records.ErrNotLeader):
		return errStandby
	default:
		return rpc.Status(err)
	}
}
