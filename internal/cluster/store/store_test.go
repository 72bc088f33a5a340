package store_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
)

var folder = store.Saved{Job: "job", Folder: "f"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantObject checks an object in folder.
func wantObject(t *testing.T, s *store.Store, name string, want []byte) {
	t.Helper()
	if got, err := storetest.Drain(s.OpenSaved(t.Context(), folder, name, 0, -1)); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s holds %d bytes that are not the %d written: %v", name, len(got), len(want), err)
	}
}

// files lists the names of all the files under dir.
func files(t *testing.T, dir string) (names []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(_ string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func TestAFolderConforms(t *testing.T) {
	storetest.Conform(t, func(t *testing.T) string { return "file://" + filepath.ToSlash(t.TempDir()) })
}

func TestTheTestStoreConforms(t *testing.T) {
	storetest.Conform(t, func(t *testing.T) string { return storetest.New(t).Location })
}

func TestWhatAKilledWriterLeftIsUnseenAndGoesWithItsFolder(t *testing.T) {
	dir := t.TempDir()
	s := storetest.MustOpen(t, dir)
	var left string
	must(t, s.WriteSaved(t.Context(), folder, "a", func(io.Writer) error {
		left = files(t, dir)[0]
		return nil
	}))
	must(t, os.WriteFile(filepath.Join(dir, "jobs/job/saved/f", left), nil, 0o600))
	if names, err := s.SavedObjects(t.Context(), folder); err != nil || !slices.Equal(names, []string{"a"}) {
		t.Errorf("listed %q, %v", names, err)
	}
	must(t, s.DeleteJob(t.Context(), folder.Job))
	if left, err := os.ReadDir(filepath.Join(dir, "jobs")); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestAFolderThatIsAwayIsNotEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "store")
		s, data := storetest.MustOpen(t, dir), storetest.Noise(10)
		away := func() {
			must(t, os.Rename(dir, dir+"-away"))
			time.AfterFunc(time.Minute, func() { must(t, os.Rename(dir+"-away", dir)) })
		}
		away()
		must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(data)))
		away()
		wantObject(t, s, "a", data)
		away()
		if names, err := s.SavedObjects(t.Context(), folder); err != nil || len(names) != 1 {
			t.Errorf("listed %q, %v", names, err)
		}
		away()
		must(t, s.DeleteSaved(t.Context(), folder))
		if _, err := s.OpenSaved(t.Context(), folder, "a", 0, -1); !errors.Is(err, store.ErrMissing) {
			t.Errorf("a removed object gave %v", err)
		}
	})
}
