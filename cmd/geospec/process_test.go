package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hang is how long a step may take before the test calls it stuck.
const hang = time.Minute

// endless is a job that runs for many minutes in little memory.
const endless = "generate --model sphere --n 3e6 --d 24 --degree 1"

// quick is one that ends at once.
const quick = "spectrum --model sphere --n 900 --d 4 --degree 30"

// process is a running geospec. Its workers share its output, so the end of the
// output means that they have all exited too.
type process struct {
	*exec.Cmd
	output  *bufio.Scanner
	tempDir string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withTempDir(dir string) func(*process) {
	return func(p *process) { p.Env = append(p.Env, "TMPDIR="+dir) }
}

func launch(t *testing.T, args string, changes ...func(*process)) *process {
	t.Helper()
	tempDir, err := os.MkdirTemp("", "t") //nolint:usetesting // a test's own folder can be too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), "geospec", strings.Fields(args)...), output: bufio.NewScanner(r), tempDir: tempDir}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), "TMPDIR="+tempDir, "GEOSPEC_SERVER="), w, w
	for _, change := range changes {
		change(p)
	}
	if err := errors.Join(p.Start(), w.Close(), r.SetReadDeadline(time.Now().Add(2*hang))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = io.Copy(io.Discard, r)
		_, _, _ = p.Wait(), r.Close(), os.RemoveAll(tempDir)
	})
	return p
}

// await returns what follows a text, on the next line that has it.
func (p *process) await(t *testing.T, text string) string {
	t.Helper()
	for p.output.Scan() {
		if _, rest, found := strings.Cut(p.output.Text(), text); found {
			return strings.TrimSpace(rest)
		}
	}
	t.Fatalf("%q never printed %q: %v", p.Args, text, p.output.Err())
	return ""
}

// finish waits for the process and its workers, and checks that no file is left.
func (p *process) finish(t *testing.T) (status int, output string) {
	t.Helper()
	for p.output.Scan() {
		output += p.output.Text() + "\n"
	}
	if err := p.output.Err(); err != nil {
		t.Fatalf("a process is still running: %v", err)
	}
	_ = p.Wait()
	if left, _ := os.ReadDir(p.tempDir); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
	return p.ProcessState.ExitCode(), output
}

func (p *process) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GEOSPEC_SERVER="), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func geospec(t *testing.T, args string) string {
	t.Helper()
	return run(t, "geospec", strings.Fields(args)...)
}

// up starts a cluster.
func up(t *testing.T, flags string, changes ...func(*process)) (p *process, address string) {
	t.Helper()
	p = launch(t, "up --listen 127.0.0.1:0 "+flags, changes...)
	address, _, _ = strings.Cut(p.await(t, "listening  "), ",")
	return p, address
}

func TestAJobOnWorkersLeavesNothingBehind(t *testing.T) {
	if status, output := launch(t, "embed --model sphere --n 5000 --d 8 --degree 50 --workers 2").finish(t); status != 0 ||
		!strings.Contains(output, "on 2 workers") {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestSignalsStopEverything(t *testing.T) {
	for _, c := range []struct {
		flags  string
		signal syscall.Signal
		status int
	}{
		{"", syscall.SIGINT, 130},
		{" --workers 2", syscall.SIGINT, 130},
		{" --workers 2", syscall.SIGTERM, 130},
		{" --workers 2", syscall.SIGKILL, -1},
	} {
		p := launch(t, endless+c.flags)
		p.await(t, "building the graph")
		p.signal(t, c.signal)
		if status, output := p.finish(t); status != c.status {
			t.Errorf("%s%s gave status %d:\n%s", c.signal, c.flags, status, output)
		}
	}
}

func TestKarateHasItsKnownEigenvaluesInEveryMode(t *testing.T) {
	path := filepath.FromSlash("../../../shared/data/real/karate.edges")
	if _, err := os.Stat(path); err != nil {
		t.Skip("the karate club's file is not here")
	}
	_, address := up(t, "")
	for _, mode := range []string{"", " --workers 2", " --server " + address} {
		var result struct {
			Spectrum struct{ Eigenvalues []float64 }
		}
		if err := json.Unmarshal([]byte(geospec(t, "spectrum --k 3 --json --graph "+path+mode)), &result); err != nil {
			t.Fatal(err)
		}
		for i, want := range []float64{6.72569773, 4.97707423, 2.91650671} {
			if got := result.Spectrum.Eigenvalues[i]; math.Abs(got-want) > 1e-8 {
				t.Errorf("%q: eigenvalue %d is %.10f, want %.8f", mode, i, got, want)
			}
		}
	}
}

func TestARealNetworkEmbedsOnWorkers(t *testing.T) {
	path := filepath.FromSlash("../../../shared/data/real/polblogs.edges")
	if _, err := os.Stat(path); err != nil {
		t.Skip("the political blogs' file is not here")
	}
	status, output := launch(t, "embed --dim 2 --workers 2 --graph "+path).finish(t)
	if status != 0 || !strings.Contains(output, "1,224 vertices, 16,715 edges, 3 self-loops") || !strings.Contains(output, "2 dimensions") {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestJobCommandsOnARunningCluster(t *testing.T) {
	cluster, address := up(t, "--workers 2")
	server, out := " --server "+address, t.TempDir()
	if lines := strings.Count(geospec(t, "workers"+server), "127.0.0.1:"); lines != 2 {
		t.Errorf("%d workers are listed", lines)
	}

	interrupted := launch(t, endless+server)
	abandoned := interrupted.await(t, "job ")
	interrupted.signal(t, syscall.SIGINT)
	interrupted.finish(t)
	if state := geospec(t, "jobs get "+abandoned+server); !strings.Contains(state, "cancelled") {
		t.Errorf("an interrupted job is:\n%s", state)
	}

	blocker := geospec(t, endless+" --detach"+server)
	id := geospec(t, "spectrum --model sphere --n 900 --d 4 --degree 30 --detach"+server)
	waiting := geospec(t, endless+" --detach"+server)
	if list := geospec(t, "jobs list"+server); !strings.Contains(list, waiting+"  queued") {
		t.Errorf("the list is:\n%s", list)
	}
	geospec(t, "jobs cancel "+waiting+server)
	geospec(t, "jobs cancel "+blocker+server)
	watched := geospec(t, "jobs watch --json "+id+server)
	geospec(t, "jobs fetch "+id+" --out "+out+server)
	if fetched, err := os.ReadFile(filepath.Join(out, "result.json")); err != nil || string(fetched) != watched+"\n" {
		t.Errorf("the fetched result differs from the watched one: %v", err)
	}
	geospec(t, "jobs delete "+id+server)
	if status, output := launch(t, "jobs get "+id+server).finish(t); status != 2 {
		t.Errorf("a deleted job gave status %d: %s", status, output)
	}

	cluster.signal(t, syscall.SIGTERM)
	if status, output := cluster.finish(t); status != 0 {
		t.Errorf("up ended with status %d:\n%s", status, output)
	}
	t.Setenv("GEOSPEC_CONNECT_TIMEOUT", "100ms")
	if status, output := launch(t, "workers"+server).finish(t); status != 1 || !strings.Contains(output, address+" is not available") {
		t.Errorf("a stopped cluster gave status %d: %s", status, output)
	}
}

func TestAJobOutlivesAWorkerThatIsKilledFrozenOrStopped(t *testing.T) {
	const spec = "spectrum --model sphere --n 40000 --d 64 --degree 30 --k 8"
	split := func(text string) (rest, run map[string]any) {
		t.Helper()
		if err := json.Unmarshal([]byte(text), &rest); err != nil {
			t.Fatal(err)
		}
		run, _ = rest["run"].(map[string]any)
		delete(rest, "run")
		delete(rest, "timings")
		return rest, run
	}
	want, _ := split(geospec(t, spec+" --json"))
	cluster, address := up(t, "--workers 1 --threads 1")
	etcd, store, server := cluster.await(t, "etcd  "), cluster.await(t, "store  "), " --server "+address
	for signal, recoveries := range map[syscall.Signal]float64{syscall.SIGKILL: 1, syscall.SIGSTOP: 1, syscall.SIGTERM: 0} {
		victim := launch(t, "worker --threads 1 --lease 2s --log-format text --etcd "+etcd+" --store "+store)
		id := geospec(t, spec+" --min-workers 2 --detach"+server)
		victim.await(t, "joined a job")
		victim.signal(t, signal)
		got, run := split(geospec(t, "jobs watch --json "+id+server))
		if count, _ := run["recoveries"].(float64); !reflect.DeepEqual(got, want) || run["workers"] != 1.0 || count < recoveries {
			t.Errorf("after %s the run was %v, and its result the same: %t", signal, run, reflect.DeepEqual(got, want))
		}
		_ = victim.Process.Kill()
	}
}
