//go:build chaos

// Package recovery_test measures what failures cost, and how near the memory estimate
// comes, for make bench-recovery. It prints a table in Markdown, and needs Linux.
package recovery_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/test/rig"
)

var (
	binary = flag.String("geospec", "../../bin/geospec", "the binary")
	scale  = flag.Float64("scale", 1, "a factor on the numbers of vertices")
)

var table strings.Builder

func TestMain(m *testing.M) {
	code := m.Run()
	if table.Len() > 0 {
		fmt.Printf("\n| Case | Measured | Target | Met |\n| --- | --- | --- | --- |\n%s", &table)
	}
	os.Exit(code)
}

func record(name, measured, target string, met bool) {
	fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", name, measured, target, map[bool]string{true: "yes", false: "**no**"}[met])
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// specOf parses a spec, and scales its model.
func specOf(text string) *geospecv1.JobSpec {
	spec := &geospecv1.JobSpec{}
	must(0, prototext.Unmarshal([]byte(text), spec))
	if model := spec.GetModel(); model != nil {
		model.N = uint32(float64(model.GetN()) * *scale)
	}
	return spec
}

// cluster is a coordinator and single-thread workers with default settings, each a process.
type cluster struct {
	*testing.B
	api         *client.Client
	coordinator *rig.Process
	workers     []*rig.Process
}

func start(b *testing.B, workers int) *cluster {
	dir, address := rig.Folder(b), rig.Addresses(b)()
	shared := []string{"--etcd", etcdtest.Start(b).Endpoint, "--store", "store"}
	launch := func(name string, args ...string) *rig.Process {
		p := rig.NewProcess(b, dir, name, append(append([]string{*binary}, args...), shared...)...)
		p.Start()
		return p
	}
	c := &cluster{B: b, coordinator: launch("coordinator", "coordinator", "--listen", address), api: must(client.New(address))}
	for i := range workers {
		c.workers = append(c.workers, launch(fmt.Sprint("worker", i), "worker", "--threads", "1"))
	}
	etcdtest.Eventually(b, "the workers are listed", func() bool {
		listed, _ := c.api.Workers(b.Context())
		return len(listed) == workers
	})
	b.Cleanup(c.stop)
	return c
}

func (c *cluster) stop() {
	_ = c.api.Close()
	for _, p := range append(c.workers, c.coordinator) {
		p.End(syscall.SIGKILL, time.Minute)
	}
}

// run returns a job's end and its time. watch sees each state on the way.
func (c *cluster) run(spec *geospecv1.JobSpec, watch func(*geospecv1.Job)) (*geospecv1.Job, time.Duration) {
	began := time.Now()
	created := must(c.api.Submit(c.Context(), spec, &geospecv1.Placement{MinWorkers: uint32(len(c.workers)), NoReuse: true}))
	j, err := c.api.Wait(c.Context(), created.GetId(), watch)
	if j.GetResult() == nil && j.GetState() != geospecv1.JobState_JOB_STATE_CANCELLED {
		c.Fatal(err)
	}
	return j, time.Since(began)
}

// memory returns a field of a process's status, in bytes.
func memory(p *rig.Process, field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))
	return 1024 * must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64))
}
