package client_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// idle is a coordinator without workers.
type idle struct {
	geospecv1.UnimplementedClusterServiceServer
	refusal error
}

func (c idle) ListWorkers(context.Context, *geospecv1.ListWorkersRequest) (*geospecv1.ListWorkersResponse, error) {
	return &geospecv1.ListWorkersResponse{}, c.refusal
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (c idle) serve(t *testing.T, options ...grpc.ServerOption) (address string) {
	t.Helper()
	listener, server := listen(t), rpc.NewServer(0, options...)
	geospecv1.RegisterClusterServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// absent returns an address at which nothing listens.
func absent(t *testing.T) string { return "unix:" + t.TempDir() + "/s" }

func connect(t *testing.T, addresses string, options ...grpc.DialOption) *client.Client {
	t.Helper()
	api, err := client.New(addresses, options...)
	must(t, err)
	t.Cleanup(func() { must(t, api.Close()) })
	return api
}

func withTLS(t *testing.T, authority *identity.Authority) grpc.DialOption {
	t.Helper()
	folder := t.TempDir()
	must(t, identitytest.Issue(t, authority, identity.Client, time.Hour).Write(folder))
	option, err := client.WithTLS(folder)
	must(t, err)
	return option
}

func secured(t *testing.T, files identity.Files) []grpc.ServerOption {
	t.Helper()
	dir := t.TempDir()
	must(t, files.Write(dir))
	folder, err := identity.Open(dir, slog.New(slog.DiscardHandler), identity.Coordinator)
	must(t, err)
	return folder.Transport().Server
}

type dialer = func(context.Context, string) (net.Conn, error)

func failing(err error) dialer {
	return func(context.Context, string) (net.Conn, error) { return nil, err }
}

func TestTheFirstDialOutlastsALaggingNetwork(t *testing.T) {
	authority := identitytest.Authority(t)
	address := idle{}.serve(t, secured(t, identitytest.Issue(t, authority, identity.Coordinator, time.Hour))...)
	for name, lagging := range map[string]dialer{
		"dropped packets": failing(os.ErrDeadlineExceeded),
		"a closed port":   failing(syscall.ECONNREFUSED),
		"no route":        failing(syscall.EHOSTUNREACH),
		"a firewall":      failing(syscall.EPERM),
		"an unknown name": failing(&net.DNSError{Err: "no such host", IsNotFound: true}),
		"a proxy with no backend": func(context.Context, string) (net.Conn, error) {
			near, far := net.Pipe()
			return near, far.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			var notices atomic.Int32
			api := connect(t, address, withTLS(t, authority), grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
				if notices.Load() < 2 {
					return lagging(ctx, address)
				}
				return new(net.Dialer).DialContext(ctx, "tcp", address)
			}))
			api.ConnectTimeout, api.Retrying = 5*time.Minute, func(cause error, _ time.Duration) {
				setback, ok := errors.AsType[*client.Setback](cause)
				if !ok || status.Code(cause) != codes.Unavailable {
					t.Fatalf("it was told %#v", cause)
				}
				if want := address + " is not available, so trying again for up to 5m0s"; notices.Add(1) == 1 && !strings.Contains(setback.Notice(), want) {
					t.Errorf("the notice is %q", setback.Notice())
				}
			}
			_, err := api.Workers(t.Context())
			must(t, err)
		})
	}
}

func TestAWrongAddressIsGivenUp(t *testing.T) {
	for _, c := range []struct {
		setting  string
		patience time.Duration
		want     string
	}{
		{"30ms", 0, " is not available after 30ms of trying: "},
		{"1h", time.Millisecond, " is not available after 1ms of trying: "},
		{"0", 0, " is not available: "},
	} {
		t.Setenv("GEOSPEC_CONNECT_TIMEOUT", c.setting)
		address := absent(t)
		api := connect(t, address)
		api.Patience = c.patience
		if _, err := api.Workers(t.Context()); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), address+c.want) {
			t.Errorf("%s: got %v, want %q", c.setting, err, c.want)
		}
	}
	for _, setting := range []string{"10", "-1s", "soon"} {
		t.Setenv("GEOSPEC_CONNECT_TIMEOUT", setting)
		if _, err := client.New(absent(t)); !fault.IsInput(err) || !strings.Contains(err.Error(), "GEOSPEC_CONNECT_TIMEOUT") {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestWhatWaitingCannotMendIsReportedAtOnce(t *testing.T) {
	ours, theirs := identitytest.Authority(t), identitytest.Authority(t)
	files := identitytest.Issue(t, ours, identity.Coordinator, time.Hour)
	plain, secure := idle{}.serve(t), idle{}.serve(t, secured(t, files)...)
	files = identitytest.Issue(t, theirs, identity.Coordinator, time.Hour)
	foreign := idle{}.serve(t, secured(t, files)...)
	presenting := func(role identity.Role, life time.Duration) string {
		return idle{}.serve(t, grpc.Creds(credentials.NewTLS(identitytest.Presenting(t, identitytest.Issue(t, ours, role, life)))))
	}
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	page, err := url.Parse(web.URL)
	must(t, err)

	none, trusting := grpc.EmptyDialOption{}, withTLS(t, ours)
	for _, c := range []struct {
		address string
		option  grpc.DialOption
		want    string
	}{
		{plain, grpc.WithContextDialer(failing(rpc.ErrNeedsTLS)), "needs mutual TLS"},
		{secure, none, "server preface"},
		{plain, trusting, "does not look like a TLS handshake"},
		{foreign, trusting, "unknown authority"},
		{foreign + "," + plain, trusting, "does not look like a TLS handshake"},
		{presenting(identity.Coordinator, -time.Minute), trusting, "expired"},
		{presenting(identity.Worker, time.Hour), trusting, "the role worker"},
		{secure, rpc.WithCredentials(credentials.NewTLS(identitytest.Presenting(t, files))), "unknown certificate authority"},
		{idle{refusal: status.Error(codes.PermissionDenied, "not yours")}.serve(t), none, "not yours"},
		{plain, grpc.WithContextDialer(failing(&net.OpError{Op: "dial", Net: "unix", Addr: &net.UnixAddr{}, Err: syscall.EACCES})), "permission denied"},
		{page.Host, none, "server preface"},
		{"127.0.0.1:74330", none, "invalid port"},
		{"127.0.0.1:", none, "missing port"},
	} {
		api := connect(t, c.address, c.option)
		api.Retrying = func(cause error, _ time.Duration) { t.Fatalf("it tries again after %v", cause) }
		if _, err := api.Workers(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestOneBadAddressDoesNotEndTheWaitForAnother(t *testing.T) {
	api := connect(t, absent(t)+",127.0.0.1:74330")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	api.Retrying = func(error, time.Duration) { interrupt() }
	if _, err := api.Workers(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
