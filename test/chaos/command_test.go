//go:build chaos

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/test/rig"
)

// Under nohup a command would inherit that SIGHUP is ignored. It does not inherit a handler.
func init() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}

// command is a user's geospec, which has submitted a job and waits for it.
type command struct {
	*exec.Cmd
	log, job string
	ended    chan struct{}
}

func (c *command) said() string {
	text, _ := os.ReadFile(c.log) // an error shows as silence
	return string(text)
}

// flagsOf spells the spec of a job on a model as a command line.
func flagsOf(spec *geospecv1.JobSpec) (args []string) {
	spec.ProtoReflect().Range(func(part protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if name := string(part.Name()); name != "model" && name != "solver" {
			args = append([]string{name}, args...)
		}
		value.Message().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			args = append(args, fmt.Sprintf("--%s=%v", strings.Replace(string(field.Name()), "kind", "model", 1), value))
			return true
		})
		return true
	})
	return args
}

var jobLine = regexp.MustCompile(`job ([0-9a-f-]{36})`)

// startCommand submits the player's job with a command, and returns the job's id.
func (p *player) startCommand() (string, error) {
	c := &command{log: filepath.Join(p.dir, "command.log"), ended: make(chan struct{})}
	c.Cmd = p.prepare(p.geospec, append(flagsOf(p.job.Spec),
		"--server", p.server, "--out", "out", "--min-workers", fmt.Sprint(p.placement.GetMinWorkers()))...)
	log, err := os.Create(c.log)
	if err != nil {
		return "", err
	}
	defer log.Close()
	c.Stdout, c.Stderr = log, log
	if err := c.Start(); err != nil {
		return "", err
	}
	go func() {
		defer close(c.ended)
		_ = c.Wait() // signalCommand looks at the status
	}()
	p.command = c
	err = rig.Await(p.ctx, func() error {
		match := jobLine.FindStringSubmatch(c.said())
		if match == nil {
			return fmt.Errorf("the command names no job: %s", c.said())
		}
		c.job = match[1]
		return nil
	})
	return c.job, err
}

// signalCommand ends the command. Its player sees whether the job goes on.
func signalCommand(p *player, s step) bool {
	c, m, signal := p.command, hangUp, syscall.SIGHUP
	if s.variant < 2 {
		m, signal = eviction, syscall.SIGTERM
	}
	_ = c.Process.Signal(signal) // the job may have been quicker
	p.ongoing.Go(func() {
		select {
		case <-c.ended:
		case <-time.After(leaveLimit):
			p.t.Errorf("the command was still there %v after %v", leaveLimit, signal)
			return
		}
		_, noResult := os.Stat(filepath.Join(p.dir, "out", "result.json"))
		if c.ProcessState.ExitCode() == 130 && strings.Contains(c.said(), "geospec jobs watch "+c.job) {
			p.landed(m)
		} else if noResult != nil {
			p.t.Errorf("after %v the command ended with %v, and said: %s", signal, c.ProcessState, c.said())
		}
	})
	return true
}
