package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/bits"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/job"
)

// A local worker's standard input is a pipe from its parent, which closes however
// the parent ends. parentFlag makes the worker exit then, and names the parent's
// scratch folder, which a killed parent cannot remove.
const parentFlag = "parent-scratch"

// stopGrace is how long a worker has to exit before it is killed.
const stopGrace = 2 * time.Second

// frozenAfter is how long a worker may go without a beat before it is killed.
const frozenAfter = membership.DefaultLease

var errOrphaned = errors.New("the parent process has ended")

// onOneMachine sets up a cluster that no other node will come to help. By default it
// refuses a job that needs more than they have.
func onOneMachine(config *cluster.Config, capacity job.Capacity) {
	config.Coordinator.SharedCores = capacity.Hardware().Cores
	if overflow, total := bits.Mul64(uint64(capacity.Workers), capacity.Bytes); overflow == 0 {
		config.Coordinator.MaxJobMemory = cmp.Or(config.Coordinator.MaxJobMemory, total)
	}
}

// workerProcess returns a function that runs this program as a worker. flags override its
// private socket, its plain text and its text log. It is killed if it freezes.
func workerProcess(capacity job.Capacity, level slog.Level, lease time.Duration, flags ...string) func(context.Context, *cluster.Cluster) error {
	return func(ctx context.Context, c *cluster.Cluster) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		socket, err := c.NewSocket()
		if err != nil {
			return err
		}
		child := exec.CommandContext(ctx, self, "worker", "--etcd", c.Etcd, "--store", c.Store, "--listen", socket,
			"--threads", strconv.Itoa(capacity.Threads), "--memory", strconv.FormatUint(capacity.Bytes, 10),
			"--log-level", level.String(), "--lease", lease.String(), "--"+parentFlag, c.Scratch, "--tls=", "--log-format=text")
		child.Args = append(child.Args, flags...)
		beats := new(pulse)
		child.Stdout, child.Stderr = beats, os.Stderr
		child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C goes to the parent, which stops things in order
		child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(syscall.SIGTERM) }, stopGrace
		if _, err := child.StdinPipe(); err != nil {
			return err
		}
		if err := child.Start(); err != nil {
			return fmt.Errorf("starting a worker: %w", err)
		}
		running, exited := context.WithCancel(ctx)
		frozen := make(chan bool)
		go func() { frozen <- beats.stops(running, frozenAfter) && child.Process.Kill() == nil }()
		_ = child.Wait() // the state says more
		if exited(); <-frozen {
			return fmt.Errorf("worker process %d was frozen for %s, and has been killed", child.Process.Pid, frozenAfter)
		}
		return fmt.Errorf("worker process %d was lost (%s)", child.Process.Pid, child.ProcessState)
	}
}

// followParent returns a context that ends with the parent process, and a function
// to call last, which cleans up after a parent that has ended.
func followParent(ctx context.Context, scratch string) (context.Context, func()) {
	signal.Ignore(syscall.SIGPIPE) // its output may have ended with the parent
	go beat(os.Stdout)
	ctx, end := context.WithCancelCause(ctx)
	finish := func() {
		if errors.Is(context.Cause(ctx), errOrphaned) {
			_ = cluster.RemoveScratch(scratch) // the other workers are doing the same
		}
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		end(errOrphaned)
		time.Sleep(stopGrace)
		finish()
		os.Exit(exitFailed)
	}()
	return ctx, finish
}
