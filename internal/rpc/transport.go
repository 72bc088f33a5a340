package rpc

import (
	"crypto/tls"

	"google.golang.org/grpc"
)

// Transport is how a process secures its links. The zero value is plain text.
type Transport struct {
	Server        []grpc.ServerOption
	ToWorker      []grpc.DialOption
	ToCoordinator []grpc.DialOption
	Etcd          *tls.Config
}

// DialWorker returns a lazy connection to a worker.
func (t Transport) DialWorker(address string) (*grpc.ClientConn, error) {
	return Dial(address, append([]grpc.DialOption{grpc.WithNoProxy()}, t.ToWorker...)...)
}
