package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func drafts(out string) []string {
	found, _ := filepath.Glob(filepath.Join(out, ".geospec-*", "content")) // the pattern is well formed
	return found
}

func TestTheNextRunRemovesTheDraftsOfAKilledOne(t *testing.T) {
	out := t.TempDir()
	next := "generate --model erdos-renyi --n 10 --degree 2 --force --out " + out
	writer := launch(t, "generate --model erdos-renyi --n 5e5 --degree 40 --out "+out)
	for start := time.Now(); len(drafts(out)) == 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > hang {
			t.Fatal("no draft appeared")
		}
	}
	writer.signal(t, syscall.SIGSTOP)
	if geospec(t, next); len(drafts(out)) == 0 {
		t.Error("the draft of a command that still runs was removed")
	}
	writer.signal(t, syscall.SIGKILL)
	writer.finish(t)
	geospec(t, next)
	if hidden, _ := filepath.Glob(filepath.Join(out, ".*")); len(hidden) > 0 {
		t.Errorf("%q was left behind", hidden)
	}
}

func TestSweepsAndCertsRemoveDraftsToo(t *testing.T) {
	for command, folders := range map[string][]string{
		"sweep theory --model sphere --n 100,200 --d 8 --degree 5": {".", "progress"},
		"certs": {".", "worker"},
	} {
		out := t.TempDir()
		var left []string
		for _, folder := range folders {
			draft := filepath.Join(out, folder, ".geospec-draft-ABCDEFGHIJKLMNOPQRSTUVWXYZ")
			if err := os.MkdirAll(filepath.Join(draft, "content"), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(draft, "lock"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			left = append(left, draft)
		}
		geospec(t, command+" --out "+out)
		for _, draft := range left {
			if _, err := os.Stat(draft); err == nil {
				t.Errorf("%s left %s", command, draft)
			}
		}
	}
}
