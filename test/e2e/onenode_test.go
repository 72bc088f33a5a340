//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/geospec/geospec/test/netns"
)

func TestTheOneNodeOverlayFormsACluster(t *testing.T) {
	c := newCluster(t, deploy+"/overlays/one-node")

	// The example starts first, and at first every packet that it sends is dropped.
	must(t, c.client.host.Run("tc", "qdisc", "add", "dev", netns.Device, "root", "pfifo", "limit", "0"))
	early := c.startExample(t)
	awaitLine(t, []*pod{early}, "trying again")
	must(t, c.client.host.Run("tc", "qdisc", "del", "dev", netns.Device, "root"))
	c.startServers(t)
	if status := early.wait(t); status != 0 || !json.Valid([]byte(early.read("stdout"))) {
		t.Fatalf("the example ended with status %d", status)
	}

	t.Run("same bits", func(t *testing.T) {
		c.sameAsLocal(t, "eigenvectors.npy", strings.Fields("spectrum --model sphere --n 5000 --d 8 --degree 50 --json")...)
	})
	t.Run("etcd is lost", c.checkRecovery)
}

// checkRecovery loses etcd's volume, and follows docs/kubernetes.md to get the jobs back.
func (c *cluster) checkRecovery(t *testing.T) {
	store := func(command, want string) {
		t.Helper()
		p := c.start(t, c.coordinators[0].variant("store", command, "--store=$(STORE)", "--etcd=$(ETCD)", "--tls=/etc/geospec/tls"))
		if status := p.wait(t); status != 0 || !strings.Contains(strings.Join(strings.Fields(p.read("stdout")), " "), want) {
			t.Fatalf("store %s ended with status %d and %q, want %q", command, status, p.read("stdout"), want)
		}
	}
	before := string(c.geospecOK(t, "jobs", "list", "--json"))
	store("verify", "sound")
	for _, p := range slices.Backward(c.servers()) {
		must(t, p.Process.Signal(syscall.SIGTERM))
		p.wait(t)
	}
	must(t, os.RemoveAll(c.volume(t, c.etcd[0], "data")))
	c.start(t, c.etcd[0]).awaitProbes(t, c.client.host)
	store("recover", "recovered 2 jobs")
	store("verify", "sound")
	for _, p := range slices.Concat(c.coordinators, c.workers) {
		c.start(t, p).awaitProbes(t, c.client.host)
	}
	if after := string(c.geospecOK(t, "jobs", "list", "--json")); after != before {
		t.Errorf("the jobs were\n%s\nand are\n%s", before, after)
	}
	// The example finds its job by the request id, and fetches its arrays.
	c.sameAsLocal(t, "embedding.npy", c.client.spec.Containers[0].Args...)
}
