package rpc

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/local"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/peer"
)

// lookupTimeout bounds the search for a connection's user.
const lookupTimeout = 30 * time.Second

// OwnerOnly returns plain text on loopback, in which a server refuses the calls of the
// machine's other users. It lets them connect, since a failed handshake could not say why.
func OwnerOnly() Transport {
	return Transport{Server: Guard(ownerCredentials{local.NewCredentials()}, admitOwner)}
}

// Guard returns the options of a server that asks authorize before every call.
func Guard(creds credentials.TransportCredentials, authorize auth.AuthFunc) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.Creds(creds),
		grpc.ChainUnaryInterceptor(auth.UnaryServerInterceptor(authorize)),
		grpc.ChainStreamInterceptor(auth.StreamServerInterceptor(authorize)),
	}
}

type ownerCredentials struct {
	credentials.TransportCredentials
}

// verdict is reached at a connection's first call, so that a port check costs nothing.
type verdict struct {
	credentials.AuthInfo
	refusal func() error
}

func (c ownerCredentials) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := c.TransportCredentials.ServerHandshake(raw)
	return conn, verdict{info, sync.OnceValue(func() error {
		if _, isSocket := raw.(*net.UnixConn); isSocket {
			return nil // its private folder has kept the others out
		}
		ctx, done := context.WithTimeout(context.Background(), lookupTimeout)
		defer done()
		return peer.Admit(ctx, raw.LocalAddr().String(), raw.RemoteAddr().String())
	})}, err
}

func admitOwner(ctx context.Context) (context.Context, error) {
	caller, _ := grpcpeer.FromContext(ctx)
	v, checked := caller.AuthInfo.(verdict)
	if !checked {
		return nil, status.Error(codes.Internal, "the connection has not been checked")
	}
	if err := v.refusal(); err != nil {
		return nil, status.Error(codes.PermissionDenied, err.Error())
	}
	return ctx, nil
}
