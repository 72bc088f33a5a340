package identity_test

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	"github.com/geospec/geospec/internal/cluster/rpc"
)

const (
	listJobs = "/geospec.v1.JobService/ListJobs"
	session  = "/geospec.worker.v1.WorkerService/Session"
	exchange = "/geospec.worker.v1.WorkerService/Exchange"
	future   = "/geospec.worker.v1.WorkerService/NotWrittenYet"
	accepted = "accepted"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, files identity.Files, role identity.Role) (*identity.Folder, string) {
	t.Helper()
	dir := t.TempDir()
	must(t, files.Write(dir))
	folder, err := identity.Open(dir, quiet, role)
	must(t, err)
	return folder, dir
}

// serve answers every method with an empty message.
func serve(t *testing.T, options ...grpc.ServerOption) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	server := rpc.NewServer(0, append(options, grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		return stream.SendMsg(&emptypb.Empty{})
	}))...)
	rpc.Health(server, nil)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// expect makes a call on a new connection.
func expect(t *testing.T, want, address, method string, options ...grpc.DialOption) {
	t.Helper()
	conn, err := rpc.Dial(address, options...)
	must(t, err)
	defer conn.Close()
	got := accepted
	if err := conn.Invoke(t.Context(), method, &emptypb.Empty{}, &emptypb.Empty{}); err != nil {
		got = status.Code(err).String() + ": " + status.Convert(err).Message()
	}
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", method, got, want)
	}
}

func using(config *tls.Config) grpc.DialOption {
	return rpc.WithCredentials(credentials.NewTLS(config))
}

func TestServersRefuse(t *testing.T) {
	ours, foreign := identitytest.Authority(t), identitytest.Authority(t)
	for _, link := range []struct {
		server  identity.Role
		method  string
		callers []identity.Role
	}{
		{identity.Coordinator, listJobs, []identity.Role{identity.Client, identity.Coordinator}},
		{identity.Coordinator, "/grpc.health.v1.Health/Check", []identity.Role{identity.Client, identity.Coordinator}},
		{identity.Worker, session, []identity.Role{identity.Coordinator}},
		{identity.Worker, future, []identity.Role{identity.Coordinator}},
		{identity.Worker, exchange, []identity.Role{identity.Worker}},
	} {
		folder, _ := open(t, identitytest.Issue(t, ours, link.server, time.Hour), link.server)
		address := serve(t, folder.Transport().Server...)
		try := func(want string, files identity.Files) {
			t.Helper()
			expect(t, want, address, link.method, using(identitytest.Presenting(t, files)))
		}
		expect(t, "error reading server preface", address, link.method)
		try("certificate required", identity.Files{})
		try("unknown certificate authority", identitytest.Issue(t, foreign, link.callers[0], time.Hour))
		try("expired certificate", identitytest.Issue(t, ours, link.callers[0], -time.Minute))
		for _, role := range identity.Roles() {
			want := "PermissionDenied: this certificate may not call " + link.method
			if slices.Contains(link.callers, role) {
				want = accepted
			}
			try(want, identitytest.Issue(t, ours, role, time.Hour))
		}
	}
}

func TestCallersRefuse(t *testing.T) {
	ours, foreign := identitytest.Authority(t), identitytest.Authority(t)
	folder, _ := open(t, identitytest.Issue(t, ours, identity.Coordinator, time.Hour), identity.Coordinator)
	links := folder.Transport()
	for server, option := range map[identity.Role]grpc.DialOption{
		identity.Coordinator: links.ToCoordinator[0], identity.Worker: links.ToWorker[0], identity.Etcd: using(links.Etcd),
	} {
		try := func(want string, files identity.Files) {
			t.Helper()
			expect(t, want, serve(t, grpc.Creds(credentials.NewTLS(identitytest.Presenting(t, files)))), listJobs, option)
		}
		expect(t, "does not look like a TLS handshake", serve(t), listJobs, option)
		try("unknown authority", identitytest.Issue(t, foreign, server, time.Hour))
		try("expired", identitytest.Issue(t, ours, server, -time.Minute))
		for _, role := range identity.Roles() {
			want := "it has the role " + string(role)
			if role == server {
				want = accepted
			}
			try(want, identitytest.Issue(t, ours, role, time.Hour))
		}
	}
}

func TestOpenSaysWhatIsWrongAndQuotesNoKey(t *testing.T) {
	ours := identitytest.Authority(t)
	good, other := identitytest.Issue(t, ours, identity.Worker, time.Hour), identitytest.Issue(t, identitytest.Authority(t), identity.Worker, time.Hour)
	for want, files := range map[string]identity.Files{
		"expired":                 identitytest.Issue(t, ours, identity.Worker, -time.Minute),
		"role client, not worker": identitytest.Issue(t, ours, identity.Client, time.Hour),
		"unknown authority":       {Certificate: good.Certificate, Key: good.Key, Authority: other.Authority},
		"does not match":          {Certificate: good.Certificate, Key: other.Key, Authority: good.Authority},
		"switched":                {Certificate: good.Key, Key: good.Certificate, Authority: good.Authority},
		"ca.crt is not":           {Certificate: good.Certificate, Key: good.Key, Authority: good.Key},
	} {
		dir := t.TempDir()
		must(t, files.Write(dir))
		_, err := identity.Open(dir, quiet, identity.Worker)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), string(bytes.Split(good.Key, []byte("\n"))[2])) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ours.Issue(identity.Coordinator, ours.Expires(), "Geospec-Worker"); err == nil {
		t.Error("a host name gave a certificate a second role")
	}
}

// mount lays files out as the kubelet does, and swaps them in with one rename.
func mount(t *testing.T, dir string, files identity.Files) {
	t.Helper()
	version := t.TempDir()
	must(t, files.Write(version))
	must(t, os.Symlink(version, filepath.Join(dir, "..next")))
	must(t, os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
	for _, name := range []string{identity.CertificateFile, identity.KeyFile, identity.AuthorityFile} {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !os.IsExist(err) {
			must(t, err)
		}
	}
}

func TestANewAuthorityLoadsAtBothEnds(t *testing.T) {
	old, next := identitytest.Authority(t), identitytest.Authority(t)
	dir := t.TempDir()
	mount(t, dir, identitytest.Issue(t, old, identity.Coordinator, time.Hour))
	folder, err := identity.Open(dir, quiet, identity.Coordinator)
	must(t, err)
	links := folder.Transport()
	address := serve(t, links.Server...)

	// Each authority has a client, and an etcd that trusts it alone.
	callers, etcds := map[*identity.Authority]grpc.DialOption{}, map[*identity.Authority]string{}
	for _, authority := range []*identity.Authority{old, next} {
		client, _ := open(t, identitytest.Issue(t, authority, identity.Client, time.Hour), identity.Client)
		etcd, _ := open(t, identitytest.Issue(t, authority, identity.Etcd, time.Hour), identity.Etcd)
		callers[authority], etcds[authority] = client.DialOption(identity.Coordinator), serve(t, etcd.Transport().Server...)
	}
	trusts := func(yes, no *identity.Authority) {
		t.Helper()
		expect(t, accepted, address, listJobs, callers[yes])
		expect(t, accepted, etcds[yes], listJobs, using(links.Etcd))
		expect(t, "unknown certificate authority", address, listJobs,
			using(identitytest.Presenting(t, identitytest.Issue(t, no, identity.Client, time.Hour))))
		expect(t, "unknown authority", etcds[no], listJobs, using(links.Etcd))
	}
	trusts(old, next)
	mount(t, dir, identitytest.Issue(t, next, identity.Coordinator, time.Hour))
	trusts(next, old)
}

func TestAHalfWrittenRenewalChangesNothing(t *testing.T) {
	authority := identitytest.Authority(t)
	first, second := identitytest.Issue(t, authority, identity.Coordinator, time.Hour), identitytest.Issue(t, authority, identity.Coordinator, 2*time.Hour)
	folder, dir := open(t, first, identity.Coordinator)
	address, before := serve(t, folder.Transport().Server...), folder.Certificate()
	client, _ := open(t, identitytest.Issue(t, authority, identity.Client, time.Hour), identity.Client)

	for i, files := range []identity.Files{
		{},
		{Certificate: first.Certificate, Key: second.Key, Authority: first.Authority},
		{Certificate: second.Certificate[:200], Key: second.Key, Authority: first.Authority},
		{Certificate: second.Certificate, Key: second.Key, Authority: slices.Concat(first.Authority, first.Authority[:200])},
	} {
		must(t, files.Write(dir))
		if expect(t, accepted, address, listJobs, client.DialOption(identity.Coordinator)); !folder.Certificate().Equal(before) {
			t.Errorf("state %d was loaded", i)
		}
	}
	must(t, second.Write(dir))
	if expect(t, accepted, address, listJobs, client.DialOption(identity.Coordinator)); !folder.Certificate().NotAfter.After(before.NotAfter) {
		t.Error("the renewal was not loaded")
	}
}
