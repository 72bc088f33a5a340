package spool

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func written(t *testing.T, dir string) *Draft {
	t.Helper()
	d, err := NewDraft(dir)
	if err == nil {
		err = os.WriteFile(d.Path(), []byte("half"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTidyRemovesOnlyWhatTheDeadHaveLeft(t *testing.T) {
	dir := t.TempDir()
	live := written(t, dir)
	defer live.Discard()
	for _, name := range []string{".result.json.ABCDEFGH", prefix + "notes", "lock"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := names(t, dir)

	// Killed while writing, before locking, and before unlinking a scratch file.
	if err := errors.Join(written(t, dir).lock.Close(), os.Mkdir(newName(dir), 0o700), os.WriteFile(newName(dir), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if Tidy(dir); !slices.Equal(names(t, dir), want) {
		t.Errorf("the folder has %q, not %q", names(t, dir), want)
	}
	if _, err := os.Stat(live.Path()); err != nil {
		t.Error(err)
	}
}

func TestTidyNeverTakesADraftThatIsBeingMade(t *testing.T) {
	dir, done := t.TempDir(), make(chan struct{})
	var tidier sync.WaitGroup
	defer tidier.Wait()
	defer close(done)
	tidier.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				Tidy(dir)
			}
		}
	})
	for range 1000 {
		d := written(t, dir)
		if err := os.Rename(d.Path(), filepath.Join(dir, "whole")); err != nil {
			t.Fatal(err)
		}
		d.Discard()
	}
}
