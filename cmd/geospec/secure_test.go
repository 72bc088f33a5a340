package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/geospec/geospec/internal/cluster/identity"
)

func expectRun(t *testing.T, args string, wantStatus int, want string, changes ...func(*process)) {
	t.Helper()
	if status, output := launch(t, args, changes...).finish(t); status != wantStatus || !strings.Contains(output, want) {
		t.Errorf("%s: got status %d, want %d and %q:\n%s", args, status, wantStatus, want, output)
	}
}

func TestUpWithTLSAndAnAdminPort(t *testing.T) {
	const job = "generate --model sphere --n 900 --d 4 --degree 30"
	certs, foreign := t.TempDir(), t.TempDir()
	geospec(t, "certs --out "+certs)
	geospec(t, "certs --out "+foreign)
	p := launch(t, "up --listen 127.0.0.1:0 --workers 2 --admin 127.0.0.1:0 --tls "+certs+"/coordinator")
	admin := p.admin(t)
	address, _, _ := strings.Cut(p.await(t, "listening  "), ",")
	server := " --server " + address

	expectRun(t, job+server+" --min-workers 2 --tls "+certs+"/client", 0, "on 2 workers")
	expectRun(t, "workers"+server, 1, "if the server uses TLS, give --tls")
	expectRun(t, "workers"+server+" --tls "+certs+"/worker", 2, "it has the role worker, not client")
	expectRun(t, "workers"+server+" --tls "+foreign+"/client", 1, "signed by unknown authority")
	t.Setenv("GEOSPEC_TLS", certs+"/client")
	expectRun(t, "sweep "+job+server, 0, "ok")
	expectRun(t, "sweep "+job+server+" --insecure", 1, "server preface")
	expectRun(t, job+" --workers 1", 0, "on 1 worker") // its own cluster ignores the variable

	for path, want := range map[string]string{
		"/healthz": "200 OK", "/readyz": "200 OK", "/debug/pprof/": "404", "/metrics": "geospec_certificate_expiry_timestamp_seconds ",
	} {
		response, err := http.Get("http://" + admin + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !strings.Contains(response.Status+string(body), want) {
			t.Errorf("%s: got %s, %v, want %q", path, response.Status, err, want)
		}
	}
	p.signal(t, syscall.SIGTERM)
	if status, output := p.finish(t); status != 0 || !strings.Contains(output, `"msg":"refused a connection"`) {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestProfilesAreServedOnRequest(t *testing.T) {
	p := launch(t, "up --listen 127.0.0.1:0 --workers 1 --admin 127.0.0.1:0 --pprof")
	admin := p.admin(t)
	p.await(t, "listening  ")
	response, err := http.Get("http://" + admin + "/debug/pprof/goroutine?debug=1")
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if response.Body.Close(); err != nil || !strings.HasPrefix(string(body), "goroutine profile") {
		t.Errorf("got %s, %v: %.80s", response.Status, err, body)
	}
	p.signal(t, syscall.SIGTERM)
	p.finish(t)
}

func TestCertsRenewsUnderTheSameAuthority(t *testing.T) {
	dir := t.TempDir()
	read := func(folder string) identity.Files {
		t.Helper()
		files, err := identity.ReadFiles(filepath.Join(dir, folder))
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	geospec(t, "certs --host geospec.example --out "+dir)
	authority, first := read("authority"), read("coordinator")
	geospec(t, "certs --out "+dir)
	if second := read("coordinator"); !bytes.Equal(read("authority").Key, authority.Key) ||
		!bytes.Equal(second.Authority, first.Authority) || bytes.Equal(second.Key, first.Key) {
		t.Error("a renewal must keep the authority and change the key")
	}
	folder, err := identity.Open(filepath.Join(dir, "coordinator"), nil, identity.Coordinator)
	if err != nil {
		t.Fatal(err)
	}
	if err := folder.Certificate().VerifyHostname("geospec.example"); err != nil {
		t.Errorf("a renewal lost a host: %v", err)
	}
	for _, name := range []string{"authority/tls.key", "client/tls.key", "secrets.yaml"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	expectRun(t, "certs --host geospec-worker --out "+dir, 2, "may have only one")
	if err := os.RemoveAll(filepath.Join(dir, "authority")); err != nil {
		t.Fatal(err)
	}
	expectRun(t, "certs --out "+dir, 2, "no whole authority")
}
