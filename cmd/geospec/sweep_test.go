package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestAKilledSweepResumesOnACluster(t *testing.T) {
	out := t.TempDir()
	sweep := "sweep generate --model sphere --d 8 --degree 1 --out " + out + " --n 100,200,"
	killed := launch(t, sweep+"3e6") // the last point runs for many minutes
	killed.await(t, "point 2 of 3 ok")
	killed.signal(t, syscall.SIGKILL)
	killed.finish(t)
	if _, err := os.Stat(filepath.Join(out, "sweep.csv")); err == nil {
		t.Error("an unfinished sweep wrote its table")
	}

	_, address := up(t, "--workers 1 --threads 1")
	status, output := launch(t, sweep+"300 --server "+address).finish(t)
	if status != 0 || !strings.Contains(output, "3 ok") || !strings.Contains(output, "2 had finished before") {
		t.Errorf("resuming gave status %d:\n%s", status, output)
	}
	if _, jobs := launch(t, "jobs list --server "+address).finish(t); strings.Count(jobs, "succeeded") != 1 || !strings.Contains(jobs, "n 300") {
		t.Errorf("the cluster should have run only the last point:\n%s", jobs)
	}
}

func TestASweepGivesUpOnAClusterOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var dials atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			dials.Add(1)
			_ = conn.Close()
		}
	}()
	t.Setenv("GEOSPEC_CONNECT_TIMEOUT", "0")
	expectRun(t, "sweep generate --model sphere --d 8 --degree 1 --n 100 --seed 1,2,3,4,5,6,7,8,9,10 --server "+listener.Addr().String(), 1, "is not available")
	if dials.Load() >= 10 {
		t.Errorf("10 points dialled %d times", dials.Load())
	}
}
