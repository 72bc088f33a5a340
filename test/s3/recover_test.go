//go:build s3

package s3

import (
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/reindex"
	"github.com/geospec/geospec/internal/cluster/verify"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// storeCommand runs "geospec store", and returns its report.
func storeCommand[Report any](t *testing.T, c *cluster, wantStatus int, args ...string) (report Report) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(patient(t), c.geospec, append([]string{"store", "--json"}, args...)...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("store %s: got %v, want status %d:\n%s%s", args[0], err, wantStatus, stdout, &stderr)
	}
	must(t, json.Unmarshal(stdout, &report))
	return report
}

// firstPart returns the key of the first object of a job's array.
func (s *seaweed) firstPart(t *testing.T, prefix string, job *geospecv1.Job, array string) *string {
	t.Helper()
	listed, err := s.api.ListObjectsV2(patient(t), &s3.ListObjectsV2Input{Bucket: new(bucket), Prefix: new(prefix + "/jobs/" + job.GetId() + "/")})
	must(t, err)
	for _, object := range listed.Contents {
		if strings.Contains(*object.Key, "/"+array+"-") {
			return object.Key
		}
	}
	t.Fatalf("job %s has no object of %s", job.GetId(), array)
	return nil
}

func (s *seaweed) flipABit(t *testing.T, key *string) {
	t.Helper()
	object, err := s.api.GetObject(patient(t), &s3.GetObjectInput{Bucket: new(bucket), Key: key})
	must(t, err)
	defer object.Body.Close()
	data, err := io.ReadAll(object.Body)
	must(t, err)
	data[len(data)/2] ^= 1
	_, err = s.api.PutObject(patient(t), &s3.PutObjectInput{Bucket: new(bucket), Key: key, Body: bytes.NewReader(data)})
	must(t, err)
}

func (s *seaweed) testRecoverAndVerify(t *testing.T) {
	const prefix = "recovered"
	location, names, ctx := s.url(bucket+"/"+prefix), []string{"spectrum-file", "maxcut-er"}, patient(t)
	lost := startCluster(t, startEtcd(t), location)
	var jobs []*geospecv1.Job
	for _, name := range names {
		jobs = append(jobs, lost.run(t, lost.jobs[name], nil))
	}
	for _, p := range append(lost.workers, lost.coordinator) {
		p.End(syscall.SIGKILL, time.Minute)
	}

	etcd := startEtcd(t)
	for _, want := range []int{len(jobs), 0} {
		report := storeCommand[reindex.Report](t, lost, 0, "recover", "--store", location, "--etcd", etcd)
		if len(report.Recovered) != want || report.Known != len(jobs)-want {
			t.Fatalf("recover reports %+v, want %d jobs recovered", report, want)
		}
	}
	c := startCluster(t, etcd, location)
	for i, want := range jobs {
		got, err := c.api.Get(ctx, want.GetId())
		if must(t, err); !proto.Equal(got, want) {
			t.Errorf("the job was %v, and is %v", want, got)
		}
		must(t, lost.jobs[names[i]].Check(ctx, c.api, got))
	}

	check := func(wantStatus int, damaged, missing []string) {
		t.Helper()
		for _, flags := range [][]string{nil, {"--etcd", etcd}} {
			report := storeCommand[verify.Report](t, c, wantStatus, append([]string{"verify", "--store", location}, flags...)...)
			same := func(finding verify.Finding, key string) bool { return prefix+"/"+finding.Key+".s1" == key }
			if report.Sound == 0 || len(report.NoRecord)+len(report.Unchecked) > 0 ||
				!slices.EqualFunc(report.Damaged, damaged, same) || !slices.EqualFunc(report.Missing, missing, same) {
				t.Errorf("verify %q reports %+v, want %q damaged and %q missing", flags, report, damaged, missing)
			}
		}
	}
	check(0, nil, nil)
	flipped, deleted := s.firstPart(t, prefix, jobs[0], "eigenvectors"), s.firstPart(t, prefix, jobs[1], "labels")
	s.flipABit(t, flipped)
	_, err := s.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: new(bucket), Key: deleted})
	must(t, err)
	check(1, []string{*flipped}, []string{*deleted})
	for i, job := range jobs {
		if err := lost.jobs[names[i]].Check(ctx, c.api, job); status.Code(err) != codes.DataLoss {
			t.Errorf("fetching %s gave %v", names[i], err)
		}
	}
}
