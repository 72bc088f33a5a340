package identity

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/rpc"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// Transport returns the links of a coordinator or a worker that holds this folder.
func (f *Folder) Transport() rpc.Transport {
	creds := explaining{credentials.NewTLS(f.serverConfig()), f.log, &rate.Sometimes{First: 10, Interval: time.Second}}
	return rpc.Transport{
		Server:        rpc.Guard(creds, authorizer(f.roles[0])),
		ToWorker:      []grpc.DialOption{f.DialOption(Worker)},
		ToCoordinator: []grpc.DialOption{f.DialOption(Coordinator)},
		Etcd:          f.clientConfig(Etcd),
	}
}

// DialOption secures a connection to a server of the given role.
func (f *Folder) DialOption(server Role) grpc.DialOption {
	return rpc.WithCredentials(credentials.NewTLS(f.clientConfig(server)))
}

func (f *Folder) clientConfig(server Role) *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &f.current().own, nil },

		// The built-in check wants the address, and a list of authorities that never changes.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if err := f.current().verify(state.PeerCertificates, x509.ExtKeyUsageServerAuth, server); err != nil {
				return fmt.Errorf("refusing the server's certificate: %w", err)
			}
			return nil
		},
	}
}

func (f *Folder) serverConfig() *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		k := f.current()
		return &tls.Config{
			MinVersion:   tls.VersionTLS13,
			Certificates: []tls.Certificate{k.own},
			ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: k.trusted,
			SessionTicketsDisabled: true,
		}, nil
	}}
}

// callers returns the roles that may call a method of a server. A method that is
// added later is closed to all but its usual caller.
func callers(server Role, method string) []Role {
	switch {
	case server == Coordinator:
		return []Role{Client, Coordinator} // a standby forwards its clients' calls
	case method == workerv1.WorkerService_Exchange_FullMethodName:
		return []Role{Worker}
	default:
		return []Role{Coordinator}
	}
}

func authorizer(server Role) auth.AuthFunc {
	return func(ctx context.Context) (context.Context, error) {
		var chain []*x509.Certificate
		if caller, ok := peer.FromContext(ctx); ok {
			info, _ := caller.AuthInfo.(credentials.TLSInfo)
			chain = info.State.PeerCertificates
		}
		if len(chain) == 0 {
			return nil, status.Error(codes.Unauthenticated, "the caller has no certificate")
		}
		method, _ := grpc.Method(ctx)
		if err := requireRole(chain[0], callers(server, method)...); err != nil {
			return nil, status.Errorf(codes.PermissionDenied, "this certificate may not call %s on a %s: %v", method, server, err)
		}
		return ctx, nil
	}
}

// explaining tells both ends why a handshake was refused.
type explaining struct {
	credentials.TransportCredentials
	log       *slog.Logger
	sometimes *rate.Sometimes
}

func (e explaining) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn := &lingering{Conn: raw}
	secured, info, err := e.TransportCredentials.ServerHandshake(conn)
	conn.accepted = true
	if err != nil && !errors.Is(err, io.EOF) { // a port check says nothing
		e.sometimes.Do(func() { e.log.Warn("refused a connection", "from", raw.RemoteAddr().String(), "cause", err) })
	}
	return secured, info, err
}

// lingering lets a refused client finish writing. In TLS 1.3 it starts before it has
// the verdict, and would see a broken pipe in place of the alert that gives the reason.
type lingering struct {
	net.Conn
	accepted bool
}

func (c *lingering) Close() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok && !c.accepted {
		if tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(time.Second)) == nil {
			_, _ = io.CopyN(io.Discard, tcp, 1<<16)
		}
	}
	return c.Conn.Close()
}
