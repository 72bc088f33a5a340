package cluster_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/cluster/verify"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var jobPart = regexp.MustCompile(`/jobs/\S*-\d{10}\.s1`)

// isMarker reports an object of which only the name counts.
func isMarker(path string) bool { return strings.Contains(path, "/reader-") }

// stocked is a cluster whose store holds one finished job of each kind.
type stocked struct {
	*harness
	results map[string]bits // by job
	uploads []upload
	objects map[string][]byte // by path
	table   *records.Table
}

// upload is a dataset and a job that reads it.
type upload struct {
	*dataset.Staged
	spec *geospecv1.JobSpec
	want bits
}

func stock(t *testing.T) *stocked {
	t.Helper()
	s := &stocked{harness: start(t, setup{workers: 2}), results: map[string]bits{}, objects: map[string][]byte{}}
	etcd := ok(membership.Connect([]string{s.Etcd}, nil))(t)
	t.Cleanup(func() { _ = etcd.Close() })
	s.table = records.View(etcd)
	finish := func(spec *geospecv1.JobSpec) bits {
		j := s.run(t, spec, on(2))
		s.results[j.GetId()] = s.download(t, j)
		return s.results[j.GetId()]
	}
	file, vectors := stageGraph(t, weightedEdges(500, 3000)), stageVectors(t, 512, 40)
	for staged, spec := range map[*dataset.Staged]*geospecv1.JobSpec{
		file: spectrum(graphSpec(file), "", "", 2),
		vectors: generate(&geospecv1.JobSpec{Source: &geospecv1.JobSpec_Vectors{
			Vectors: &geospecv1.VectorSource{Dataset: vectors.ID, Degree: new(10.0)},
		}}),
	} {
		s.upload(t, staged)
		s.uploads = append(s.uploads, upload{staged, spec, finish(spec)})
	}
	large := maxcut(graphSpec(file)) // a result too large for etcd
	large.GetGraph().File = strings.Repeat("x", 16_150)
	for _, spec := range []*geospecv1.JobSpec{
		generate(modelSpec("mixture", 512, 7, 9)), embed(modelSpec("sphere", 512, 5, 40)),
		communities(modelSpec("mixture", 512, 32, 60)), large, synchronize(modelSpec("sphere", 300, 64, 40)),
	} {
		finish(spec)
	}
	etcdtest.Eventually(t, "saved work is removed", func() bool {
		return len(ok(filepath.Glob(filepath.Join(s.Store, "jobs", "*", "saved")))(t)) == 0
	})
	for _, path := range s.storedFiles(t) {
		s.objects[path] = ok(os.ReadFile(path))(t)
	}
	return s
}

// partner returns the other object that is closest in size to one.
func (s *stocked) partner(path string) (closest string) {
	distance := func(other string) int {
		d := len(s.objects[other]) - len(s.objects[path])
		return d * d
	}
	for other, data := range s.objects {
		if !bytes.Equal(data, s.objects[path]) && (closest == "" || distance(other) < distance(closest)) {
			closest = other
		}
	}
	return closest
}

// fetchAll reads every result, and returns how many reads reported a loss.
func (s *stocked) fetchAll(t *testing.T) (losses int) {
	t.Helper()
	check := func(name string, got, want []byte, err error) {
		t.Helper()
		if status.Code(err) == codes.DataLoss && bytes.HasPrefix(want, got) {
			losses++
		} else if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gave %d other bytes, %v", name, len(got), err)
		}
	}
	for id, want := range s.results {
		j, err := s.api.Get(t.Context(), id)
		if err != nil {
			check("the job", nil, nil, err)
			continue
		}
		check("the result", resultBits(t, j.GetResult())["result"], want["result"], nil)
		for _, array := range j.GetArrays() {
			got, err := storetest.Drain(s.api.OpenArray(t.Context(), id, array.GetName()))
			check(array.GetName(), got, want[array.GetName()], err)
		}
	}
	return losses
}

// rerun runs the job of an upload, and reports whether it gave its result.
func (s *stocked) rerun(t *testing.T, u upload) bool {
	t.Helper()
	j, err := s.api.Submit(t.Context(), u.spec, on(2))
	if err != nil {
		if code := status.Code(err); code != codes.DataLoss && code != codes.NotFound {
			t.Errorf("the job was refused with %v: %v", code, err)
		}
		return false
	}
	id := j.GetId()
	defer func() { ok(0, s.api.Delete(t.Context(), id))(t) }()
	if j, err = s.api.Wait(t.Context(), id, nil); err != nil {
		if !strings.Contains(err.Error(), "submit the file again") {
			t.Errorf("the job failed with %v", err)
		}
		return false
	}
	got := resultBits(t, j.GetResult())
	for _, array := range j.GetArrays() {
		r := ok(s.api.OpenArray(t.Context(), id, array.GetName()))(t)
		got[array.GetName()], err = io.ReadAll(r)
		if _ = r.Close(); status.Code(err) == codes.DataLoss {
			return false
		}
	}
	u.want.compare(t, got, "from the stored dataset")
	return true
}

func TestNoDamageToAnyObjectGivesOtherBytes(t *testing.T) {
	s := stock(t)
	for _, kind := range []string{"/manifest", "/000000", "/000001", "/result-", "/record", "/eigenvectors-", "/embedding-", "/latent-", "/labels-", "/graph-"} {
		if !slices.ContainsFunc(s.storedFiles(t), func(path string) bool { return strings.Contains(path, kind) }) {
			t.Errorf("the store has no %s", kind)
		}
	}
	for path, good := range s.objects {
		flipped, partner := slices.Clone(good), s.partner(path)
		flipped[len(good)/2] ^= 4
		for name, changes := range map[string]map[string][]byte{
			"flipped":   {path: flipped},
			"truncated": {path: good[:len(good)/2]},
			"swapped":   {path: s.objects[partner], partner: good},
			"deleted":   {path: nil},
		} {
			t.Run(fmt.Sprint(filepath.Base(path), " ", name), func(t *testing.T) { s.suffer(t, changes) })
		}
	}
	if losses := s.fetchAll(t); losses > 0 {
		t.Errorf("%d reads fail in the mended store", losses)
	}
}

// suffer replaces some objects, or with nil deletes them, checks what users get, and
// mends the store.
func (s *stocked) suffer(t *testing.T, changes map[string][]byte) {
	var paths string
	for path, data := range changes {
		if paths += path + " "; data == nil {
			ok(0, os.Remove(path))(t)
		} else {
			ok(0, os.WriteFile(path, data, 0o600))(t)
		}
	}
	report := s.verify(t, s.table)
	found := slices.Concat(report.Damaged, report.Missing)
	for path := range changes {
		listed := slices.ContainsFunc(found, func(f verify.Finding) bool { return strings.Contains(path, f.Key) })
		hidden := len(changes) > 1 && strings.Contains(paths, filepath.Dir(path)+"/manifest") // which names the chunks
		if !listed && !hidden && !isMarker(path) {
			t.Errorf("verify missed %s, and listed %v", path, found)
		}
	}
	if len(found) > len(changes) || len(report.NoRecord)+len(report.Unchecked) > 0 {
		t.Errorf("verify listed too much: %+v", report)
	}
	if losses := s.fetchAll(t); losses == 0 && jobPart.MatchString(paths) {
		t.Error("no read noticed")
	}
	for _, u := range s.uploads {
		if !strings.Contains(paths, u.ID+"/0") && !strings.Contains(paths, u.ID+"/manifest") {
			continue
		}
		if s.rerun(t, u) && strings.Contains(paths, u.ID+"/000000") {
			t.Error("a job read the chunk and did not notice")
		}
		if !s.upload(t, u.Staged) || !s.rerun(t, u) || s.upload(t, u.Staged) {
			t.Error("one more upload did not repair the dataset")
		}
	}
	for path := range changes {
		if !strings.Contains(path, "datasets") || isMarker(path) {
			ok(0, os.WriteFile(path, s.objects[path], 0o600))(t)
		} else if !bytes.Equal(ok(os.ReadFile(path))(t), s.objects[path]) {
			t.Errorf("%s is not repaired", path)
		}
	}
}

func (s *stocked) verify(t *testing.T, table *records.Table) *verify.Report {
	t.Helper()
	return ok(verify.Store(t.Context(), storetest.MustOpen(t, s.Store), table))(t)
}

func TestVerifyTellsWhatIsLostFromWhatHasNoRecordOrChecksum(t *testing.T) {
	s := stock(t)
	objects := slices.DeleteFunc(s.storedFiles(t), isMarker)
	for _, table := range []*records.Table{s.table, nil} {
		if r := s.verify(t, table); r.Sound != len(objects) || len(r.Damaged)+len(r.Missing)+len(r.Unchecked)+len(r.NoRecord) > 0 {
			t.Errorf("%d sound objects gave %+v", len(objects), r)
		}
	}

	unused := stageGraph(t, "a b\n")
	s.upload(t, unused)
	stray := filepath.Join(s.Store, "jobs", "stray", "1")
	ok(0, os.MkdirAll(stray, 0o700))(t)
	ok(0, os.WriteFile(filepath.Join(stray, "labels-0000000000"), []byte{1}, 0o600))(t)
	part := ok(filepath.Glob(filepath.Join(s.Store, "jobs", "*", "*", "embedding-*")))(t)[0]
	ok(0, os.Remove(part))(t)
	for _, table := range []*records.Table{s.table, nil} {
		r := s.verify(t, table)
		if !slices.Equal(r.NoRecord, []string{"jobs/stray/", "datasets/" + unused.ID + "/"}) ||
			!slices.Equal(r.Unchecked, []string{"jobs/stray/1/labels-0000000000"}) ||
			len(r.Missing) != 1 || !strings.Contains(part, r.Missing[0].Key) || len(r.Damaged) > 0 {
			t.Errorf("got %+v", r)
		}
	}

	// Only etcd knows of a job whose whole folder has gone.
	ok(0, os.RemoveAll(filepath.Dir(filepath.Dir(part))))(t)
	if r := s.verify(t, s.table); len(r.Missing) < 3 {
		t.Errorf("a lost folder gave %+v", r)
	}
}
