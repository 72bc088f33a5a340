//go:build chaos || compat || s3

// Package rig has what the tests with real processes share: the processes, their
// ports on loopback, and jobs whose bits are known from a run in one process. It needs
// Linux.
package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Build compiles geospec and returns its path.
func Build(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "geospec")
	// Without a version stamp, results name the same release as the test's own.
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/geospec/geospec/cmd/geospec")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building geospec: %v\n%s", err, output)
	}
	return path
}

// Program finds a server that the test's make target puts on PATH.
func Program(t testing.TB, name, target string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: run %q, which installs it", err, "make "+target)
	}
	return path
}

var keep = flag.Bool("keep", false, "keep the logs and data of tests that pass")

// Folder returns a folder for logs and data, which is kept if the test fails.
func Folder(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "geospec-"+strings.ReplaceAll(t.Name(), "/", "-")+"-") //nolint:usetesting // it may outlive the test
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() || *keep {
			t.Logf("the logs and data are kept in %s", dir)
		} else if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Await polls until a condition holds, and otherwise returns why it last did not.
func Await(ctx context.Context, condition func() error) error {
	for {
		err := condition()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
	}
}

// Process is a program that can be started again and again. It fails the test if it
// ends unasked and without an excuse, and is killed when the test ends.
type Process struct {
	Name string

	t       testing.TB
	dir     string
	command []string

	mu      sync.Mutex
	running *os.Process // nil once it has been told to end
	ended   chan struct{}
	excuse  Excuse
	restart *time.Timer // after an excused end
}

// Excuse reports whether a process that was started at some time had reason to exit. It
// is given the last line that the process wrote.
type Excuse func(started time.Time, lastWords string) bool

// restartPause is how long a process stays down after an excused end.
const restartPause = 500 * time.Millisecond

// Supervise lets the process exit when it has an excuse, and then starts it again as a
// service manager would.
func (p *Process) Supervise(excuse Excuse) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.excuse = excuse
}

// NewProcess prepares a command that runs in dir and logs to NAME.log there.
func NewProcess(t testing.TB, dir, name string, command ...string) *Process {
	p := &Process{Name: name, t: t, dir: dir, command: command}
	t.Cleanup(func() { p.End(syscall.SIGKILL, time.Minute) })
	return p
}

// Log returns all that the process has written.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath()) // there is none before the first start
	return string(text)
}

func (p *Process) logPath() string { return filepath.Join(p.dir, p.Name+".log") }

// Start runs the command.
func (p *Process) Start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.start()
}

// start needs mu.
func (p *Process) start() {
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		p.t.Error(err)
		return
	}
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	cmd.Env = append(os.Environ(), "HOME="+p.dir, "TMPDIR="+p.dir)
	// In a group of its own, a frozen process escapes the SIGHUP that an orphaned group gets.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		p.t.Error(errors.Join(err, log.Close()))
		return
	}
	ended := make(chan struct{})
	p.running, p.ended = cmd.Process, ended
	go func() {
		defer close(ended)
		defer log.Close()
		err := cmd.Wait()
		text := strings.TrimSpace(p.Log())
		fmt.Fprintf(log, "ended with %v, after %v of CPU\n", cmd.ProcessState, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.running != cmd.Process {
			return
		}
		p.running = nil
		if lastWords := text[strings.LastIndex(text, "\n")+1:]; p.excuse == nil || err == nil || !p.excuse(started, lastWords) {
			p.t.Errorf("%s ended by itself: %v, after: %s", p.Name, err, lastWords)
			return
		}
		p.restartSoon()
	}()
}

// restartSoon needs mu. End calls the restart off.
func (p *Process) restartSoon() {
	var mine *time.Timer
	mine = time.AfterFunc(restartPause, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.restart == mine {
			p.start()
		}
	})
	p.restart = mine
}

// PID returns 0 unless the process is running.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == nil {
		return 0
	}
	return p.running.Pid
}

// Signal sends a signal that the process should survive.
func (p *Process) Signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running != nil {
		_ = p.running.Signal(signal) // if it has ended, that is reported
	}
}

// End sends a signal and reports whether the process ended within the limit. If not,
// it is made to, with the stacks of its goroutines in the log.
func (p *Process) End(signal syscall.Signal, limit time.Duration) bool {
	p.mu.Lock()
	process, ended := p.running, p.ended
	p.running, p.restart = nil, nil
	p.mu.Unlock()
	if process == nil {
		return true
	}
	for i, signal := range []syscall.Signal{signal, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = process.Signal(signal) // it may just have ended
		select {
		case <-ended:
			return i == 0
		case <-time.After(limit):
		}
	}
	return false
}

// Ports come in blocks from below the range that the kernel gives to outgoing
// connections, so that a port stays free while its process is down. Listening on a
// block's first port reserves it against other tests.
const (
	firstPort, lastPort = 25_000, 32_000
	blockPorts          = 50
)

// Addresses returns a function that gives out addresses on loopback, which are the
// test's own until it ends.
func Addresses(t testing.TB) func() string {
	var next, end int
	loopback := func(port int) string { return fmt.Sprint("127.0.0.1:", port) }
	return func() string {
		for next < lastPort {
			if next++; next >= end {
				next = max(end, firstPort)
				end = next + blockPorts
				if reserved, err := net.Listen("tcp", loopback(next)); err == nil {
					t.Cleanup(func() { _ = reserved.Close() })
				} else {
					next = end - 1
				}
			} else if address := loopback(next); isFree(address) {
				return address
			}
		}
		t.Fatal("no port is free")
		return ""
	}
}

// isFree tries to listen. A child that was forked meanwhile would hold the port until its exec.
func isFree(address string) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}
