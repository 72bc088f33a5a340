//go:build s3

package s3

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/geospec/geospec/client"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/test/rig"
)

// cluster is a coordinator and three workers, each a process.
type cluster struct {
	geospec     string // the program
	api         *client.Client
	jobs        map[string]*rig.Job
	coordinator *rig.Process
	workers     []*rig.Process
}

// startEtcd starts an empty one.
func startEtcd(t *testing.T) (endpoint string) {
	address := rig.Addresses(t)
	endpoint, peer := address(), "http://"+address()
	rig.NewProcess(t, rig.Folder(t), "etcd", rig.Program(t, "etcd", "test-s3"), "--listen-client-urls", "http://"+endpoint, "--advertise-client-urls", "http://"+endpoint,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer).Start()
	return endpoint
}

func startCluster(t *testing.T, etcd, store string, coordinatorFlags ...string) *cluster {
	dir, server, geospec := rig.Folder(t), rig.Addresses(t)(), rig.Build(t)
	start := func(name, role string, flags ...string) *rig.Process {
		p := rig.NewProcess(t, dir, name, append([]string{geospec, role, "--etcd", etcd, "--store", store}, flags...)...)
		p.Start()
		return p
	}
	c := &cluster{geospec: geospec, jobs: make(map[string]*rig.Job)}
	c.coordinator = start("coordinator", "coordinator", append(coordinatorFlags, "--listen", server)...)
	for i := range 3 {
		c.workers = append(c.workers, start(fmt.Sprint("worker", i), "worker", "--threads", "1", "--memory", "1GB"))
	}
	for _, j := range rig.Jobs(t) {
		c.jobs[j.Name] = j
	}
	var err error
	c.api, err = client.New(server)
	must(t, err)
	t.Cleanup(func() { must(t, c.api.Close()) })
	ctx := patient(t)
	must(t, rig.Await(ctx, func() error {
		listed, err := c.api.Workers(ctx)
		if err == nil && len(listed) < len(c.workers) {
			err = fmt.Errorf("%d workers are listed", len(listed))
		}
		return err
	}))
	return c
}

// run checks a job's bits. disturb, if not nil, is called once the job has a checkpoint.
func (c *cluster) run(t *testing.T, j *rig.Job, disturb func()) *geospecv1.Job {
	t.Helper()
	ctx := patient(t)
	must(t, j.Upload(ctx, c.api))
	created, err := c.api.Submit(ctx, j.Spec, &geospecv1.Placement{MinWorkers: uint32(len(c.workers))})
	must(t, err)
	ended, err := c.api.Wait(ctx, created.GetId(), func(now *geospecv1.Job) {
		if disturb != nil && now.GetProgress().GetCheckpoints() > 0 {
			disturb()
			disturb = nil
		}
	})
	must(t, err)
	if disturb != nil {
		t.Error("the job ended before it had a checkpoint")
	}
	must(t, j.Check(ctx, c.api, ended))
	return ended
}

func (s *seaweed) testCluster(t *testing.T) {
	c, ctx := startCluster(t, startEtcd(t), s.url(bucket+"/cluster"), "--checkpoint-every", "50ms"), patient(t)
	ended := []*geospecv1.Job{
		c.run(t, c.jobs["spectrum-file"], nil),
		c.run(t, c.jobs["spectrum-vectors"], nil),
		c.run(t, c.jobs["generate-sphere"], nil),
		c.run(t, c.jobs["maxcut-file"], s.restart),
	}

	// A job that recovers goes on from its checkpoint, unless the log says otherwise.
	survivor := c.run(t, c.jobs["spectrum-gaussian"], func() { c.workers[0].End(syscall.SIGKILL, time.Minute) })
	run, log := survivor.GetResult().GetRun(), c.coordinator.Log()
	if run.GetRecoveries() == 0 || run.GetWorkers() != 2 || strings.Contains(log, "skipping a checkpoint") || strings.Contains(log, "starting the solver over") {
		t.Errorf("after a worker was killed, the run was %v, and the log\n%s", run, log)
	}

	for _, j := range append(ended, survivor) {
		must(t, c.api.Delete(ctx, j.GetId()))
	}
	must(t, rig.Await(patient(t), func() error {
		left, err := s.api.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: new(bucket), Prefix: new("cluster/")})
		if err == nil && len(left.Contents) != 1 { // the owner's mark
			err = fmt.Errorf("deleting every job left %d objects", len(left.Contents))
		}
		return err
	}))
}
