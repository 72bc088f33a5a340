//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	"github.com/geospec/geospec/internal/cluster/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

const listWorkers = geospecv1.ClusterService_ListWorkers_FullMethodName

// dial connects from the client's host, with any certificate.
func (c *cluster) dial(t *testing.T, address string, files identity.Files) *grpc.ClientConn {
	t.Helper()
	return ok(grpc.NewClient("passthrough:///"+address, grpc.WithContextDialer(c.client.host.Dial),
		grpc.WithTransportCredentials(credentials.NewTLS(identitytest.Presenting(t, files)))))(t)
}

// call sends an empty request, and reports whether the server let it through to its method.
func (c *cluster) call(t *testing.T, address, method string, files identity.Files) (admitted bool, err error) {
	t.Helper()
	conn := c.dial(t, address, files)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	defer cancel()
	var reached peer.Peer // tells a method's own Unavailable from a failed handshake
	err = conn.Invoke(ctx, method, &emptypb.Empty{}, &emptypb.Empty{}, grpc.Peer(&reached))
	return reached.Addr != nil && !slices.Contains([]codes.Code{
		codes.PermissionDenied, codes.Unauthenticated, codes.Unimplemented, codes.DeadlineExceeded,
	}, status.Code(err)), err
}

// faulty returns certificates of a role that no one should accept, by the alert that each earns.
func (c *cluster) faulty(t *testing.T, role identity.Role) map[string]identity.Files {
	t.Helper()
	ours, _, err := identity.OpenAuthority(c.certs + "/authority")
	must(t, err)
	return map[string]identity.Files{
		"certificate required":          {},
		"unknown certificate authority": identitytest.Issue(t, identitytest.Authority(t), role, time.Hour),
		"expired certificate":           identitytest.Issue(t, ours, role, -time.Minute),
	}
}

func (c *cluster) checkServersRefuse(t *testing.T) {
	type roles = []identity.Role
	for _, link := range []struct {
		servers      []*pod
		port, method string // no method means HTTP
		callers      roles
	}{
		{c.coordinators, "grpc", listWorkers, roles{identity.Client, identity.Coordinator}},
		{c.workers, "grpc", workerv1.WorkerService_Session_FullMethodName, roles{identity.Coordinator}},
		{c.workers, "grpc", workerv1.WorkerService_Exchange_FullMethodName, roles{identity.Worker}},
		{c.etcd, "client", "/etcdserverpb.Maintenance/Status", roles{identity.Coordinator, identity.Worker, identity.Etcd}},
		{c.etcd, "peer", "", roles{identity.Etcd}},
	} {
		for _, server := range link.servers {
			try := func(files identity.Files) (bool, error) {
				if link.method != "" {
					return c.call(t, server.address(link.port), link.method, files)
				}
				_, err := get(c.client.host, "https://"+server.address(link.port)+"/members", identitytest.Presenting(t, files))
				return err == nil, err
			}
			for _, role := range identity.Roles() {
				allowed := slices.Contains(link.callers, role)
				if admitted, err := try(c.files(t, role)); admitted != allowed {
					t.Errorf("%s:%s%s, as %s: admitted %t: %v", server.name, link.port, link.method, role, admitted, err)
				}
				if !allowed {
					continue
				}
				for alert, files := range c.faulty(t, role) {
					// etcd hangs up at once, so its alert does not always arrive.
					if admitted, err := try(files); admitted || (link.port == "grpc" && !strings.Contains(err.Error(), alert)) {
						t.Errorf("%s:%s%s, as %s: got %v, want %q", server.name, link.port, link.method, role, err, alert)
					}
				}
			}
		}
	}
}

func (c *cluster) checkPlainText(t *testing.T) {
	refuses := func(p *pod, status int, want string) {
		t.Helper()
		if got := c.start(t, p).wait(t); got != status || !strings.Contains(p.read("stderr"), want) {
			t.Errorf("%q: got status %d, want %d and %q", p.Args, got, status, want)
		}
	}
	for _, p := range []*pod{c.coordinators[0], c.workers[0]} {
		refuses(p.variant(append(slices.Clone(p.spec.Containers[0].Args), "--tls=")...), 2, "needs mutual TLS")
	}
	refuses(c.client.variant("workers", "--tls="), 2, "needs mutual TLS")
	refuses(c.client.variant("workers", "--insecure"), 1, "give --tls")

	api := ok(client.New(c.coordinators[0].address("grpc")))(t)
	defer api.Close()
	if _, err := api.Workers(t.Context()); err == nil || !strings.Contains(err.Error(), rpc.ErrNeedsTLS.Error()) {
		t.Errorf("the Go client: got %v", err)
	}

	// --insecure at both ends is the way to do without.
	up := []string{"up", "--listen=:7500"}
	refuses(c.workers[0].variant(up...), 2, "needs mutual TLS")
	open := c.start(t, c.workers[0].variant(append(up, "--insecure")...))
	eventually(t, "up", func() error {
		if !strings.Contains(open.read("stdout"), "listening") {
			return errors.New(open.read("stderr"))
		}
		return nil
	})
	if listed := c.listWorkers(t, "--insecure", "--server="+open.host.Address.String()+":7500"); len(listed) != 1 {
		t.Errorf("an insecure cluster lists %v", listed)
	}
	must(t, open.Process.Signal(syscall.SIGTERM))
	open.wait(t)
}
