package cli

import (
	"crypto/tls"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster/rpc"
)

// These tests check decisions, and neither listen nor dial.
func TestPlainTextStaysOnLoopback(t *testing.T) {
	t.Setenv(tlsVariable, "")
	for args, want := range map[string]string{
		"":                                     "",
		"--listen :7433":                       "--listen :7433: a link that leaves loopback",
		"--listen :7433 --insecure":            "",
		"--listen :7433 --tls folder":          "",
		"--advertise node:1":                   "--advertise node:1: a link",
		"--etcd https://etcd:2379":             "--etcd https://etcd:2379: a link",
		"--tls folder --insecure":              "does not go with",
		"--etcd root:hunter2,x@etcd:1 --tls a": "--etcd must not hold",
		"--store s3://key:hunter2@bucket":      "--store must not hold",
		"--store s3://b?endpoint=u:hunter2%40": "--store must not hold",
		"--store /srv/a@b":                     "",
	} {
		var flags roleFlags
		cmd := &cobra.Command{}
		flags.register(cmd, defaultServer)
		if err := cmd.ParseFlags(strings.Fields("--etcd localhost:2379 --store folder " + args)); err != nil {
			t.Fatal(err)
		}
		got, err := "", flags.check()
		if err == nil {
			err = flags.security.admit("listen", flags.listen)
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (want == "") != (got == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
	var flags securityFlags
	flags.register(&cobra.Command{})
	if _, err := flags.clientOptions("127.0.0.1:1,node:2"); err == nil || !strings.Contains(err.Error(), "--server node:2") {
		t.Errorf("a list of servers: got %v", err)
	}
}

func TestEtcdCannotDropTLSOffLoopback(t *testing.T) {
	for endpoints, want := range map[string]string{
		"https://etcd:2379,etcd:2379": "tls", "127.0.0.1:2379": "tls", "http://127.0.0.1:2379,unix:///etcd": "plain",
		"http://etcd:2379": "refused", "HTTP://etcd:2379": "refused", "http://127.0.0.1:2379,https://etcd:2379": "refused",
	} {
		transport, got := rpc.Transport{Etcd: &tls.Config{}}, "tls"
		if secureEtcd(&transport, strings.Split(endpoints, ",")) != nil {
			got = "refused"
		} else if transport.Etcd == nil {
			got = "plain"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", endpoints, got, want)
		}
	}
}

func TestAdvertised(t *testing.T) {
	host, _ := os.Hostname()
	for _, c := range [][3]string{
		{"", "127.0.0.1:5", "127.0.0.1:5"}, {"", "[::]:5", host + ":5"}, {"node:6", "[::]:5", "node:6"},
		{"10.0.0.1", "[::]:5", "10.0.0.1:5"}, {"fd00::1", "[::]:5", "[fd00::1]:5"},
	} {
		if got, err := advertised(c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}
