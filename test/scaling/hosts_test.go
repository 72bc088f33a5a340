//go:build linux

package scaling_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/testkit/etcdtest"
	"github.com/geospec/geospec/test/netns"
)

// hosts is a coordinator and some single-thread workers, each a process in a network
// namespace of its own. They reach etcd through a socket.
type hosts struct {
	network     *netns.Network
	workers     []*netns.Host
	coordinator *os.Process

	client runner // beside the coordinator
	server string // the flags that reach it
}

func startHosts(b *testing.B, workers int) *hosts {
	b.Helper()
	network, err := netns.New()
	must(b, err)
	b.Cleanup(func() { must(b, network.Close()) })
	etcd, store := etcdtest.Start(b), b.TempDir()
	start := func(role string) (*netns.Host, *os.Process) {
		host, err := network.Add()
		must(b, err)
		cmd := geospec(b, fmt.Sprintf("%s --insecure --log-level error --listen %s:7433", role, host.Address), "--etcd", etcd.Endpoint, "--store", store)
		exited, err := host.Start(cmd, nil)
		must(b, err)
		b.Cleanup(func() { <-exited }) //nolint:errcheck // the benchmark's context has ended it
		return host, cmd.Process
	}

	first, process := start("coordinator")
	h := &hosts{network: network, coordinator: process, server: fmt.Sprintf(" --insecure --server %s:7433", first.Address)}
	h.client = func(cmd *exec.Cmd) error {
		exited, err := first.Start(cmd, nil)
		if err != nil {
			return err
		}
		return <-exited
	}
	for range workers {
		host, _ := start("worker --threads 1")
		h.workers = append(h.workers, host)
	}
	etcdtest.Eventually(b, "the workers registered", func() bool {
		var listed strings.Builder
		cmd := geospec(b, "workers --json"+h.server)
		cmd.Stdout, cmd.Stderr = &listed, nil
		return h.client(cmd) == nil && strings.Count(listed.String(), `"address"`) == len(h.workers)
	})
	return h
}

// throttle slows each worker's link in both directions. The bucket holds a millisecond at
// 1 Gbit/s, so that an idle link saves up little.
func (h *hosts) throttle(b *testing.B, rate string) {
	b.Helper()
	for _, worker := range h.workers {
		for device, host := range map[string]*netns.Host{netns.Device: worker, worker.Port: h.network.Bridge} {
			must(b, host.Run("tc", "qdisc", "add", "dev", device, "root", "tbf", "rate", rate, "burst", "128kb", "latency", "50ms"))
		}
	}
}

// coordinatorPeak returns its most resident memory so far, in MB.
func (h *hosts) coordinatorPeak(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.coordinator.Pid))
	must(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}
