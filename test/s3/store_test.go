//go:build s3

package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/fault"
)

var folder = store.Saved{Job: "job", Folder: "f"}

func TestSeaweedFS(t *testing.T) {
	server := startSeaweed(t)
	t.Run("conformance", func(t *testing.T) { storetest.Conform(t, server.location) })
	t.Run("wrong settings", server.testWrongSettings)
	t.Run("long listings", server.testLongListings)
	t.Run("unfinished uploads", server.testUnfinishedUploads)
	t.Run("restart within a read", server.testRestartWithinARead)
	t.Run("frozen server", server.testFrozenServer)
	t.Run("pod identities", server.testPodIdentities)
	t.Run("cluster", server.testCluster)
	t.Run("recover and verify", server.testRecoverAndVerify)
}

func (s *seaweed) testWrongSettings(t *testing.T) {
	wantRefusal := func(location, want string) {
		t.Helper()
		if _, err := store.Open(location); !fault.IsInput(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantRefusal(s.url("no-such-bucket"), "does not exist")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	wantRefusal(s.location(t), "SignatureDoesNotMatch")
	t.Setenv("AWS_ACCESS_KEY_ID", "nobody")
	wantRefusal(s.location(t), "InvalidAccessKeyId")
}

func (s *seaweed) testLongListings(t *testing.T) {
	const objects = 1001 // one more than a page
	blobs, ctx := storetest.MustOpen(t, s.location(t)), patient(t)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range objects {
		group.Go(func() error { return blobs.WriteSaved(ctx, folder, fmt.Sprint(i), storetest.Bytes(nil)) })
	}
	must(t, group.Wait())
	for _, want := range []int{objects, 0} {
		if names, err := blobs.SavedObjects(ctx, folder); err != nil || len(names) != want {
			t.Errorf("listed %d objects, %v; want %d", len(names), err, want)
		}
		must(t, blobs.DeleteSaved(ctx, folder))
	}
}

func (s *seaweed) testUnfinishedUploads(t *testing.T) {
	blobs, ctx := storetest.MustOpen(t, s.url(bucket+"/unfinished")), patient(t)
	for _, job := range []string{"job", "job-2"} {
		_, err := s.api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: new(bucket), Key: new("unfinished/jobs/" + job + "/saved/f/a")})
		must(t, err)
	}
	must(t, blobs.DeleteJob(ctx, "job"))
	left, err := s.api.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: new(bucket), Prefix: new("unfinished/")})
	must(t, err)
	if len(left.Uploads) != 1 || !strings.Contains(*left.Uploads[0].Key, "job-2") {
		t.Errorf("%d uploads are left, and only the other job's should be", len(left.Uploads))
	}
}

// restart stops the server and starts it again, without waiting for it to serve.
func (s *seaweed) restart() {
	s.End(syscall.SIGKILL, time.Minute)
	s.Start()
}

func (s *seaweed) testRestartWithinARead(t *testing.T) {
	blobs, ctx := storetest.MustOpen(t, s.location(t)), patient(t)
	data := storetest.Noise(64 << 20) // more than sockets hold
	must(t, blobs.WriteSaved(ctx, folder, "a", storetest.Bytes(data)))
	r, err := blobs.OpenSaved(ctx, folder, "a", 5, -1)
	must(t, err)
	_, err = io.ReadFull(r, make([]byte, 1000))
	must(t, err)
	s.restart()
	if rest, err := storetest.Drain(r, nil); err != nil || !bytes.Equal(rest, data[1005:]) {
		t.Errorf("read %d other bytes, %v", len(rest), err)
	}
}

func (s *seaweed) testFrozenServer(t *testing.T) {
	blobs, ctx := storetest.MustOpen(t, s.location(t)), patient(t)
	s.Signal(syscall.SIGSTOP)
	defer s.Signal(syscall.SIGCONT)
	data, tries := storetest.Noise(40<<20), 0
	must(t, blobs.WriteSaved(ctx, folder, "a", func(w io.Writer) error {
		if tries++; tries == 2 { // only a store that breaks off a try gets here
			s.Signal(syscall.SIGCONT)
		}
		return storetest.Bytes(data)(w)
	}))
	if got, err := storetest.Drain(blobs.OpenSaved(ctx, folder, "a", 0, -1)); err != nil || !bytes.Equal(got, data) {
		t.Errorf("read %d other bytes, %v", len(got), err)
	}
}

func TestAFullDiskFailsOneJobAndHarmsNoOther(t *testing.T) {
	c, ctx := startCluster(t, startEtcd(t), storetest.SmallDisk(t, "4m"), "--checkpoint-every", "1h"), patient(t)
	small, large := c.jobs["maxcut-er"], c.jobs["generate-sphere"]
	earlier := c.run(t, small, nil)

	created, err := c.api.Submit(ctx, large.Spec, nil)
	must(t, err)
	failed, _ := c.api.Wait(ctx, created.GetId(), nil)
	for _, want := range []error{store.ErrFull, syscall.ENOSPC} {
		if !strings.Contains(failed.GetReason(), want.Error()) {
			t.Errorf("the job is %v because %q", failed.GetState(), failed.GetReason())
		}
	}
	must(t, errors.Join(small.Check(ctx, c.api, earlier), c.api.Delete(ctx, failed.GetId())))
	c.run(t, small, nil)
}
