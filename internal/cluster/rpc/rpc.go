// Package rpc holds the gRPC settings that every part of a cluster shares, and
// carries errors and byte streams across calls.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/credentials/local"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/fault"
)

const (
	// window is what a stream may have in flight: one panel of a block. Setting
	// it turns off automatic growth, so both ends set both windows.
	window = 4 << 20

	socketBuffer = 256 << 10

	// The shortest interval that gRPC lets a client ping at.
	pingEvery = 10 * time.Second

	// LargeMessage bounds a batch, whose restart matrix can reach 100 MB.
	LargeMessage = 256 << 20
)

// Dial returns a lazy connection.
func Dial(address string, extra ...grpc.DialOption) (*grpc.ClientConn, error) {
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 50*time.Millisecond, 2*time.Second
	return grpc.NewClient(address, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		confine(extra),
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 5 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingEvery}),
		grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(2 * window),
		grpc.WithReadBufferSize(socketBuffer), grpc.WithWriteBufferSize(socketBuffer),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(LargeMessage)),
	}, extra...)...)
}

// NewServer returns a server with no services yet, which drops no silent client
// before its lease could have run out.
func NewServer(lease time.Duration, extra ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append([]grpc.ServerOption{
		grpc.Creds(local.NewCredentials()), // plain text, and so only from loopback
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: max(pingEvery, lease), Timeout: pingEvery}),
		grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(2 * window),
		grpc.ReadBufferSize(socketBuffer), grpc.WriteBufferSize(socketBuffer),
		grpc.WaitForHandlers(true),
	}, extra...)...)
}

// Health adds the health and reflection services, and returns a function that
// sets the status of the server and of the services it already has. also, if not
// nil, is told the same.
func Health(server *grpc.Server, also func(serving bool)) (set func(serving bool)) {
	services, checks := server.GetServiceInfo(), health.NewServer()
	grpc_health_v1.RegisterHealthServer(server, checks)
	reflection.Register(server)
	set = func(serving bool) {
		state := grpc_health_v1.HealthCheckResponse_NOT_SERVING
		if serving {
			state = grpc_health_v1.HealthCheckResponse_SERVING
		}
		if also != nil {
			also(serving)
		}
		checks.SetServingStatus("", state)
		for name := range services {
			checks.SetServingStatus(name, state)
		}
	}
	set(false)
	return set
}

// Serve runs a server until ctx ends, then gives its calls a moment to finish.
func Serve(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		server.Stop()
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	// GracefulStop by itself waits for open streams without limit.
	defer time.AfterFunc(250*time.Millisecond, server.Stop).Stop()
	server.GracefulStop()
	if err := <-failed; !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Status gives an error the code that tells the caller whose fault it is.
func Status(err error) error {
	if _, has := status.FromError(err); has {
		return err
	}
	switch {
	case fault.IsInput(err) && fault.Field(err) != "":
		return Refuse(codes.InvalidArgument, fault.Field(err), err)
	case fault.IsInput(err):
		return status.Error(codes.InvalidArgument, err.Error())
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	default:
		return status.Error(codes.Internal, err.Error())
	}
}

// Refuse returns a status that blames a field of the request, in its message and in
// its details.
func Refuse(code codes.Code, field string, cause error) error {
	description := strings.ToValidUTF8(cause.Error(), "\uFFFD")
	s, err := status.New(code, field+": "+description).WithDetails(&errdetails.BadRequest{
		FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: field, Description: description}},
	})
	if err != nil {
		return err
	}
	return s.Err()
}

// remoteError reads as the server's message alone, without the path of any field,
// and keeps its status.
type remoteError struct{ status *status.Status }

func (e remoteError) Error() string {
	for _, detail := range e.status.Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok && len(bad.GetFieldViolations()) == 1 {
			return bad.GetFieldViolations()[0].GetDescription()
		}
	}
	return e.status.Message()
}

func (e remoteError) GRPCStatus() *status.Status { return e.status }

// Plain undoes [Status].
func Plain(err error) error {
	s, has := status.FromError(err)
	if err == nil || !has {
		return err
	}
	switch s.Code() {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition:
		return fault.Input(remoteError{s})
	default:
		return remoteError{s}
	}
}
