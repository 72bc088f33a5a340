package store_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/raw"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	block  = 64 << 10
	magic  = 8
	stride = block + 8
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}

func flipped(data []byte, at int) []byte {
	data = slices.Clone(data)
	data[at] ^= 1
	return data
}

func TestTheSealedFormatIsPinned(t *testing.T) {
	dir := t.TempDir()
	s := storetest.MustOpen(t, dir)
	must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(bytes.Repeat([]byte("abc"), 30_000))))
	const want = "818b7a04787081438d0d727f90719afa8971314dd314e22d23ad829ca914aa54"
	if got := fmt.Sprintf("%x", sha256.Sum256(readFile(t, filepath.Join(dir, "jobs/job/saved/f/a.s1")))); got != want {
		t.Errorf("the object's hash is %s", got)
	}
}

func TestEveryRangeOfASealedObjectIsRight(t *testing.T) {
	s := storetest.MustOpen(t, t.TempDir())
	edges := []int{0, 1, block - magic - 1, block - magic, block - magic + 1, block, 2*block - magic, 2*block + 100}
	for _, size := range edges {
		data := storetest.Noise(size)
		must(t, s.WriteSaved(t.Context(), folder, "b", storetest.Bytes(data)))
		wantObject(t, s, "b", data)
		for i, from := range edges[:slices.Index(edges, size)+1] {
			for _, to := range edges[i:] {
				got, err := storetest.Drain(s.OpenSaved(t.Context(), folder, "b", int64(from), int64(to-from)))
				if err != nil || !bytes.Equal(got, data[from:min(to, size)]) {
					t.Errorf("bytes %d to %d of %d gave %d, %v", from, to, size, len(got), err)
				}
			}
		}
	}
}

func TestADamagedObjectGivesNoWrongByte(t *testing.T) {
	dir := t.TempDir()
	s, data, path := storetest.MustOpen(t, dir), storetest.Noise(3*block), filepath.Join(dir, "jobs/job/saved/f/a.s1")
	must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(data)))
	must(t, s.WriteSaved(t.Context(), store.Saved{Job: "other", Folder: "f"}, "a", storetest.Bytes(data)))
	good := readFile(t, path)
	cases := map[string][]byte{
		"another job's":  readFile(t, filepath.Join(dir, "jobs/other/saved/f/a.s1")),
		"blocks swapped": slices.Concat(good[:stride], good[2*stride:3*stride], good[stride:2*stride], good[3*stride:]),
		"longer":         append(slices.Clone(good), 0),
		"zeroed":         make([]byte, len(good)),
		"bare":           data,
	}
	for _, at := range []int{0, 7, 8, block - 1, block, stride - 1, stride, stride + 8, 2 * stride, 3 * stride, len(good) - 8, len(good) - 1} {
		cases[fmt.Sprint("flipped at ", at)], cases[fmt.Sprint("cut at ", at)] = flipped(good, at), good[:at]
	}
	for name, damaged := range cases {
		writeFile(t, path, damaged)
		if got, err := storetest.Drain(s.OpenSaved(t.Context(), folder, "a", 0, -1)); !errors.Is(err, store.ErrDamaged) || !bytes.HasPrefix(data, got) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		for from := 0; from+5000 <= len(data); from += 21_000 {
			got, err := storetest.Drain(s.OpenSaved(t.Context(), folder, "a", int64(from), 5000))
			if !bytes.HasPrefix(data[from:], got) || len(got) != 5000 && !errors.Is(err, store.ErrDamaged) {
				t.Errorf("%s: from %d, got %d bytes, %v", name, from, len(got), err)
			}
		}
	}
}

func TestAnArrayFromBeforeSealsOpensAndASealedOneCannotPassForIt(t *testing.T) {
	dir := t.TempDir()
	s, data, path := storetest.MustOpen(t, dir), storetest.Noise(2*3*8), filepath.Join(dir, "jobs/job/1/v-0000000005")
	record := &storev1.JobRecord{Job: &geospecv1.Job{Id: "job"}, Epoch: 1, Parts: []uint32{0, 5}}
	part := store.ArrayParts(record, &geospecv1.Array{Name: "v", Encoding: "float64", Rows: 7, Columns: 3})[1]
	writeFile(t, path, data)
	if got, err := storetest.Drain(s.OpenPart(t.Context(), part)); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %d other bytes, %v", len(got), err)
	}
	writeFile(t, path, data[:40])
	if _, err := s.OpenPart(t.Context(), part); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("cut short, it gave %v", err)
	}
	part = store.Part{Job: "job", Epoch: 1, Array: "v", FirstRow: 5}
	must(t, s.WritePart(t.Context(), part, storetest.Bytes(data)))
	must(t, os.Rename(path+".s1", path))
	if _, err := s.OpenPart(t.Context(), part); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a sealed object without its suffix gave %v", err)
	}
}

func TestEveryReadOfADatasetIsChecked(t *testing.T) {
	const rows = block // of 4 bytes each
	values := make([]float32, rows)
	for i := range values {
		values[i] = float32(i)
	}
	d, _ := storetest.Dataset(t, nil)
	body := raw.Bytes(values)
	sum := sha256.Sum256(body)
	d.Manifest.Rows, d.Manifest.GetVectors().ChunkRows = rows, rows
	d.Manifest.Objects[0] = &geospecv1.Object{Size: uint64(len(body)), Sha256: sum[:]}
	encoded, err := proto.Marshal(d.Manifest)
	must(t, err)
	upload, err := dataset.Parse(encoded, nil)
	must(t, err)

	flip, cut := func(b []byte) []byte { return flipped(b, 3*block) }, func(b []byte) []byte { return b[:3*block] }
	for name, c := range map[string]struct {
		bare   bool // as it was stored before objects were sealed
		damage func([]byte) []byte
	}{
		"flipped": {false, flip}, "cut": {false, cut}, "bare and flipped": {true, flip}, "bare and cut": {true, cut},
	} {
		dir := t.TempDir()
		s, path := storetest.MustOpen(t, dir), filepath.Join(dir, "datasets", upload.ID, "000000.s1")
		must(t, s.PutDataset(t.Context(), upload, bytes.NewReader(body)))
		if c.bare {
			must(t, os.Remove(path))
			path = strings.TrimSuffix(path, ".s1")
			writeFile(t, path, body)
		}
		must(t, s.CheckDataset(t.Context(), upload.ID))
		before, err := s.Dataset(t.Context(), upload.ID)
		must(t, err)
		got := make([]float32, rows/2)
		for _, first := range []int{0, 77, rows / 2} {
			if must(t, before.Fill(t.Context(), got, first)); !slices.Equal(got, values[first:][:len(got)]) {
				t.Errorf("the rows from %d are wrong", first)
			}
		}
		writeFile(t, path, c.damage(readFile(t, path)))
		after, err := s.Dataset(t.Context(), upload.ID)
		must(t, err)
		for i, err := range []error{
			before.Fill(t.Context(), got, rows/2), after.Fill(t.Context(), got, rows/2),
			before.Fill(t.Context(), make([]float32, rows), 0), s.CheckDataset(t.Context(), upload.ID),
		} {
			if !errors.Is(err, store.ErrDamaged) {
				t.Errorf("%s: read %d gave %v", name, i, err)
			}
		}
		must(t, s.PutDataset(t.Context(), upload, bytes.NewReader(body)))
		must(t, s.CheckDataset(t.Context(), upload.ID))
	}
}

func BenchmarkReadingASealedObject(b *testing.B) {
	s, data := storetest.MustOpen(b, b.TempDir()), storetest.Noise(32<<20)
	if err := s.WriteSaved(b.Context(), folder, "a", storetest.Bytes(data)); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		r, err := s.OpenSaved(b.Context(), folder, "a", 0, -1)
		if err == nil {
			_, err = io.ReadFull(r, data)
			err = errors.Join(err, r.Close())
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnArrayFromBeforeSealsIsCheckedOnceItHasChecksums(t *testing.T) {
	for _, size := range []int{0, 100, block, 2*block + 8} {
		dir, array := t.TempDir(), &geospecv1.Array{Name: "v", Encoding: "sparse"}
		s, data, path := storetest.MustOpen(t, dir), storetest.Noise(size), filepath.Join(dir, "jobs/job/1/v-0000000000")
		record := &storev1.JobRecord{Job: &geospecv1.Job{Id: "job", Arrays: []*geospecv1.Array{array}}, Epoch: 1, Parts: []uint32{0}}
		read := func() ([]byte, error) {
			return storetest.Drain(s.OpenPart(t.Context(), store.ArrayParts(record, array)[0]))
		}
		writeFile(t, path, data)
		must(t, s.AddChecksums(t.Context(), record))
		verdicts, err := s.VerifyJob(t.Context(), "job", record)
		must(t, errors.Join(err, verdicts["jobs/job/1/v-0000000000"]))
		if got, err := read(); err != nil || !bytes.Equal(got, data) || !bytes.Equal(readFile(t, path), data) {
			t.Errorf("of %d bytes it gave %d, %v", size, len(got), err)
		}
		damaged := [][]byte{append(slices.Clone(data), 0)}
		if size > 0 {
			damaged = append(damaged, flipped(data, 0), flipped(data, size-1), data[:size-1], data[:(size-1)/block*block])
		}
		for i, other := range damaged {
			writeFile(t, path, other)
			must(t, s.AddChecksums(t.Context(), record)) // which must not bless the damage
			if got, err := read(); !errors.Is(err, store.ErrDamaged) || !bytes.HasPrefix(data, got) {
				t.Errorf("damage %d to %d bytes gave %d, %v", i, size, len(got), err)
			}
		}
	}
}
