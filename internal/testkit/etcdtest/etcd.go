// Package etcdtest gives tests a real etcd that they can stop, and links that they can
// freeze.
package etcdtest

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/geospec/geospec/internal/cluster/membership"
)

// Etcd is a single member on a socket, until the test ends.
type Etcd struct {
	Endpoint string
	Client   *clientv3.Client

	t       testing.TB
	socket  url.URL
	server  *embed.Etcd
	options []grpc.ServerOption
}

// Start returns a running member.
func Start(t testing.TB, options ...grpc.ServerOption) *Etcd {
	t.Helper()
	dir, err := os.MkdirTemp("", "etcd") //nolint:usetesting // a test's own folder can be too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	e := &Etcd{t: t, options: options, socket: url.URL{Scheme: "unix", Path: filepath.Join(dir, "socket")}}
	e.Endpoint = e.socket.String()
	t.Cleanup(func() {
		e.Stop()
		_ = os.RemoveAll(dir)
	})
	e.Resume()
	e.Client = Connect(t, e.Endpoint)
	return e
}

// Connect returns a client that closes with the test.
func Connect(t testing.TB, endpoints ...string) *clientv3.Client {
	t.Helper()
	client, err := membership.Connect(endpoints, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Stop stops the member, and keeps its data.
func (e *Etcd) Stop() {
	if e.server != nil {
		e.server.Server.HardStop()
		e.server.Close()
		e.server = nil
	}
}

// Resume starts a member that is stopped.
func (e *Etcd) Resume() {
	e.t.Helper()
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync = filepath.Join(filepath.Dir(e.socket.Path), "data"), true
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{e.socket}, []url.URL{e.socket}
	config.ListenPeerUrls, config.EnableGRPCGateway = nil, false
	config.GRPCAdditionalServerOptions = e.options
	config.TickMs, config.ElectionMs = 10, 50
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	var err error
	if e.server, err = embed.StartEtcd(config); err != nil {
		e.t.Fatal(err)
	}
	<-e.server.Server.ReadyNotify()
}

// Relay returns another way to the member, which to a client is another member.
func (e *Etcd) Relay() *Relay { return NewRelay(e.t, "unix", e.socket.Path) }

// Eventually waits for a condition, and fails the test if it never holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
