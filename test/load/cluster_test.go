//go:build load && linux

package load

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type process struct {
	name string
	pid  int
}

// launch runs a program until the test ends, and shows its log's end if the test fails.
func launch(t *testing.T, name, program string, args ...string) process {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = append(os.Environ(), "GEOSPEC_TLS=")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _ = cmd.Wait(), log.Close(); t.Failed() {
			text := must(os.ReadFile(log.Name()))
			t.Logf("%s:\n%s", name, text[max(0, len(text)-600):])
		}
	})
	return process{name, cmd.Process.Pid}
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// startCluster runs etcd, a leader, a standby and the workers, and returns the
// coordinators' addresses.
func startCluster(t *testing.T, workers int) (processes []process, servers []string) {
	t.Helper()
	dir, etcd, peer := t.TempDir(), "http://"+freeAddress(), "http://"+freeAddress()
	processes = append(processes, launch(t, "etcd", "etcd", "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))
	shared := []string{"--etcd", etcd, "--store", filepath.Join(dir, "store")}
	for i := range workers {
		args := append([]string{"worker", "--threads", "1", "--memory", "1GB"}, shared...)
		processes = append(processes, launch(t, fmt.Sprint("worker ", i+1), "geospec", args...))
	}
	for _, name := range []string{"leader", "standby"} {
		address := freeAddress()
		processes = append(processes, launch(t, name, "geospec", append([]string{"coordinator", "--listen", address}, shared...)...))
		servers = append(servers, address)
		api := must(client.New(address))
		etcdtest.Eventually(t, "the "+name+" lists the workers", func() bool {
			listed, _ := api.Workers(t.Context())
			return len(listed) == workers
		})
		_ = api.Close()
	}
	return processes, servers
}

// memory is in MiB. The resident memory that is not anonymous is pages of files, mostly
// of the program itself.
type memory struct{ resident, anonymous, peak float64 }

func (p process) memory() (m memory) {
	for line := range strings.Lines(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))))) {
		for name, field := range map[string]*float64{"VmRSS:": &m.resident, "RssAnon:": &m.anonymous, "VmHWM:": &m.peak} {
			if _, err := fmt.Sscanf(line, name+"%f", field); err == nil {
				*field /= 1024
			}
		}
	}
	return m
}
