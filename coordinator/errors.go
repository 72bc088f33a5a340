package coordinator

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
)

var (
	errNoLeader = status.Error(codes.Unavailable, "no coordinator leads at the moment")
	errNoEtcd   = status.Error(codes.Unavailable, "the coordinator cannot reach etcd")
)

// interceptors count each call, bound it, send it to the leader, and give the
// handler's error, or panic, its status code.
func (c *coordinator) interceptors() []grpc.ServerOption {
	panicked := recovery.WithRecoveryHandler(func(cause any) error {
		c.log.Error("a call panicked", "cause", cause, "stack", string(debug.Stack()))
		return status.Errorf(codes.Internal, "internal error: %v", cause)
	})
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			c.metrics.calls.UnaryServerInterceptor(), c.routeUnary, unaryStatus, recovery.UnaryServerInterceptor(panicked)),
		grpc.ChainStreamInterceptor(
			c.metrics.calls.StreamServerInterceptor(), limitStreams(), c.routeStream, streamStatus, recovery.StreamServerInterceptor(panicked)),
	}
}

func unaryStatus(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if message, ok := request.(proto.Message); ok && proto.Size(message) > maxRequestBytes {
		return nil, status.Errorf(codes.ResourceExhausted, "the request has %d bytes, and the limit is %d", proto.Size(message), maxRequestBytes)
	}
	response, err := handle(ctx, request)
	return response, apiStatus(err)
}

func streamStatus(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return apiStatus(handle(server, stream))
}

func apiStatus(err error) error {
	switch {
	case errors.Is(err, records.ErrNotFound):
		return rpc.Refuse(codes.NotFound, "id", err)
	case errors.Is(err, store.ErrNoDataset) && fault.Field(err) != "":
		return rpc.Refuse(codes.NotFound, fault.Field(err), err)
	case errors.Is(err, store.ErrNoDataset):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, store.ErrFull):
		return status.Error(codes.ResourceExhausted, err.Error())
	case errors.Is(err, store.ErrUnavailable):
		return status.Error(codes.Unavailable, err.Error())
	case store.Lost(err):
		return status.Error(codes.DataLoss, err.Error())
	case errors.Is(err, records.ErrNotLeader), errors.Is(err, rpctypes.ErrNoSpace): // the caretaker is about to stand in
		return errNoLeader
	default:
		return rpc.Status(err)
	}
}
