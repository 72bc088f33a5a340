package storetest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Conform checks what every kind of store must do. Each call of location gives an
// empty one.
func Conform(t *testing.T, location func(*testing.T) string) {
	for name, check := range map[string]func(*testing.T, *store.Store){
		"ranges": checkRanges, "large objects": checkLarge, "failed writes": checkFailedWrites, "folders": checkFolders,
		"writes racing removal": checkRace, "datasets": checkDatasets, "owner": checkOwner,
	} {
		t.Run(name, func(t *testing.T) { check(t, MustOpen(t, location(t))) })
	}
}

// MustOpen opens a store until the test ends.
func MustOpen(t testing.TB, location string) *store.Store {
	t.Helper()
	s, err := store.Open(location)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// Noise returns n bytes that depend only on n.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, n))).Read(data) // which cannot fail
	return data
}

// Bytes returns a callback that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Drain returns all that a reader which was just opened holds.
func Drain(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

// Dataset returns a dataset of one vector whose names are the given bytes, and the
// body of its upload.
func Dataset(t testing.TB, names []byte) (*dataset.Dataset, []byte) {
	t.Helper()
	manifest := &geospecv1.Manifest{
		Version: dataset.Version, Rows: 1,
		Content: &geospecv1.Manifest_Vectors{Vectors: &geospecv1.VectorContent{Dim: 1, ChunkRows: 1}},
	}
	objects := [][]byte{make([]byte, 4), names}
	for _, object := range objects {
		sum := sha256.Sum256(object)
		manifest.Objects = append(manifest.Objects, &geospecv1.Object{Size: uint64(len(object)), Sha256: sum[:]})
	}
	encoded, err := proto.Marshal(manifest)
	must(t, err)
	d, err := dataset.Parse(encoded, nil)
	must(t, err)
	return d, slices.Concat(objects...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNames(t *testing.T, want ...string) func([]string, error) {
	return func(got []string, err error) {
		t.Helper()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("listed %q, %v; want %q", got, err, want)
		}
	}
}

var folder = store.Saved{Job: "job", Folder: "f"}

func checkRanges(t *testing.T, s *store.Store) {
	ctx := t.Context()
	for _, size := range []int64{1000, 0} {
		data := Noise(int(size))
		must(t, s.WriteSaved(ctx, folder, "a", Bytes(data)))
		for _, r := range [][2]int64{{0, -1}, {0, 0}, {0, size}, {7, 0}, {7, 100}, {990, -1}, {990, 100}, {size, -1}, {size + 5, 3}} {
			want := data[min(r[0], size):]
			if r[1] >= 0 {
				want = want[:min(int(r[1]), len(want))]
			}
			if got, err := Drain(s.OpenSaved(ctx, folder, "a", r[0], r[1])); err != nil || !bytes.Equal(got, want) {
				t.Errorf("range %v of %d bytes gave %d, %v; want %d", r, size, len(got), err, len(want))
			}
		}
	}
	_, noObject := s.OpenSaved(ctx, folder, "b", 0, -1)
	_, noPart := s.OpenPart(ctx, store.Part{Job: "other", Array: "a"})
	if !errors.Is(noObject, store.ErrMissing) || !errors.Is(noPart, store.ErrMissing) {
		t.Errorf("missing objects gave %v and %v", noObject, noPart)
	}
}

// large is enough bytes to go to S3 in parts, and through a scratch file in an upload.
const large = 33<<20 + 1

func checkLarge(t *testing.T, s *store.Store) {
	names := Noise(large)
	d, body := Dataset(t, names)
	must(t, s.PutDataset(t.Context(), d, bytes.NewReader(body)))
	d, err := s.Dataset(t.Context(), d.ID)
	must(t, err)
	if got, err := Drain(d.OpenNames(t.Context())); err != nil || !bytes.Equal(got, names) {
		t.Errorf("read %d other bytes, %v", len(got), err)
	}
}

func checkFailedWrites(t *testing.T, s *store.Store) {
	before, own := Noise(10), errors.New("the producer's own")
	must(t, s.WriteSaved(t.Context(), folder, "old", Bytes(before)))
	for name, size := range map[string]int{"old": 1 << 20, "new": 1 << 20, "large": large} {
		calls := 0
		err := s.WriteSaved(t.Context(), folder, name, func(w io.Writer) error {
			calls++
			return errors.Join(Bytes(make([]byte, size))(w), own)
		})
		if !errors.Is(err, own) || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}
		ctx, cancel := context.WithCancel(t.Context())
		err = s.WriteSaved(ctx, folder, name, func(w io.Writer) error {
			defer cancel()
			return Bytes(make([]byte, size))(w)
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled write gave %v", err)
		}
	}
	wantNames(t, "old")(s.SavedObjects(t.Context(), folder))
	if got, err := Drain(s.OpenSaved(t.Context(), folder, "old", 0, -1)); err != nil || !bytes.Equal(got, before) {
		t.Errorf("the earlier object is now %d bytes, %v", len(got), err)
	}
}

func checkFolders(t *testing.T, s *store.Store) {
	ctx := t.Context()
	// What has been removed may stay listed for a while, but holds nothing.
	filled := func(job string) ([]string, error) {
		folders, err := s.SavedFolders(ctx, job)
		return slices.DeleteFunc(folders, func(folder string) bool {
			names, err := s.SavedObjects(ctx, store.Saved{Job: job, Folder: folder})
			return err == nil && len(names) == 0
		}), err
	}
	wantNames(t)(s.Jobs(ctx))
	for _, job := range []string{"a-b", "a"} {
		for _, name := range []string{"c-1", "c"} {
			must(t, s.WriteSaved(ctx, store.Saved{Job: job, Folder: name}, "y", Bytes(nil)))
			must(t, s.WriteSaved(ctx, store.Saved{Job: job, Folder: name}, "x", Bytes(Noise(3))))
		}
		for _, epoch := range []uint64{1, 12} {
			must(t, s.WritePart(ctx, store.Part{Job: job, Epoch: epoch, Array: "v"}, Bytes(Noise(5))))
		}
	}
	wantNames(t, "a", "a-b")(s.Jobs(ctx))
	wantNames(t, "c", "c-1")(s.SavedFolders(ctx, "a"))
	wantNames(t, "x", "y")(s.SavedObjects(ctx, store.Saved{Job: "a", Folder: "c"}))

	must(t, s.DeleteSaved(ctx, store.Saved{Job: "a", Folder: "c"}))
	wantNames(t, "c-1")(filled("a"))

	must(t, s.TidyJob(ctx, "a", 12))
	wantNames(t)(filled("a"))
	_, replaced := Drain(s.OpenPart(ctx, store.Part{Job: "a", Epoch: 1, Array: "v"}))
	kept, err := Drain(s.OpenPart(ctx, store.Part{Job: "a", Epoch: 12, Array: "v"}))
	if !errors.Is(replaced, store.ErrMissing) || err != nil || !bytes.Equal(kept, Noise(5)) {
		t.Errorf("after tidying, the old epoch gave %v and the kept one %v", replaced, err)
	}

	for range 2 {
		must(t, s.DeleteJob(ctx, "a"))
	}
	if _, err := s.OpenPart(ctx, store.Part{Job: "a", Epoch: 12, Array: "v"}); !errors.Is(err, store.ErrMissing) {
		t.Errorf("a deleted job's array gave %v", err)
	}
	wantNames(t, "c", "c-1")(filled("a-b"))
	for _, job := range []string{"", "..", "a-b/"} {
		if s.DeleteJob(ctx, job) == nil {
			t.Errorf("job %q was deleted", job)
		}
	}
}

func checkRace(t *testing.T, s *store.Store) {
	ctx, data, removed := t.Context(), Noise(1<<20), false
	must(t, s.WriteSaved(ctx, folder, "a", func(w io.Writer) error {
		err := Bytes(data)(w)
		if !removed {
			removed = true
			must(t, s.DeleteJob(ctx, folder.Job))
		}
		return err
	}))
	if got, err := Drain(s.OpenSaved(ctx, folder, "a", 0, -1)); err != nil || !bytes.Equal(got, data) {
		t.Errorf("a write that ended after the removal left %d bytes, %v", len(got), err)
	}

	var group errgroup.Group
	for i := range 20 {
		group.Go(func() error { return s.WriteSaved(ctx, folder, fmt.Sprint(i), Bytes(data[:100])) })
		group.Go(func() error { return s.DeleteJob(ctx, folder.Job) })
	}
	must(t, group.Wait())
	must(t, s.DeleteJob(ctx, folder.Job))
	wantNames(t)(s.SavedObjects(ctx, folder))
}

func checkDatasets(t *testing.T, s *store.Store) {
	ctx := t.Context()
	d, body := Dataset(t, Noise(100))
	want := func(when string, visible bool) {
		t.Helper()
		if _, err := s.Dataset(ctx, d.ID); visible && err != nil || !visible && !errors.Is(err, store.ErrNoDataset) {
			t.Errorf("%s, opening gave %v", when, err)
		}
	}
	for name, wrong := range map[string][]byte{"short": body[:50], "damaged": append(body[:50:50], make([]byte, 54)...)} {
		if err := s.PutDataset(ctx, d, bytes.NewReader(wrong)); !fault.IsInput(err) {
			t.Errorf("a %s upload gave %v", name, err)
		}
		want("after a "+name+" upload", false)
	}
	cut := errors.New("cut off")
	if err := s.PutDataset(ctx, d, io.MultiReader(bytes.NewReader(body[:50]), iotest.ErrReader(cut))); !errors.Is(err, cut) {
		t.Errorf("a broken upload gave %v", err)
	}
	want("after a broken upload", false)

	must(t, s.PutDataset(ctx, d, iotest.OneByteReader(bytes.NewReader(body))))
	want("after an upload", true)
	if err := s.PutDataset(ctx, d, bytes.NewReader(body[:50])); err == nil {
		t.Error("a short upload was accepted")
	}
	want("after another upload failed", true)
	first := store.Generation{Dataset: d.ID}
	must(t, s.DeleteDataset(ctx, first))
	want("after deletion", false)

	must(t, s.Retire(ctx, first))
	must(t, s.PutDataset(ctx, d, bytes.NewReader(body)))
	must(t, s.DeleteDataset(ctx, first))
	want("after a late deletion of a retired generation", true)
}

func checkOwner(t *testing.T, s *store.Store) {
	for range 2 {
		must(t, s.Claim(t.Context(), "one"))
	}
	if err := s.Claim(t.Context(), "two"); !fault.IsInput(err) || !strings.Contains(err.Error(), s.String()+"/geospec-cluster") {
		t.Errorf("a second cluster got %v", err)
	}
	if owner, err := s.Owner(t.Context()); err != nil || owner != "one" {
		t.Errorf("the owner is %q, %v", owner, err)
	}
}
