package cluster

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAScratchFolderThatAUserHasSavedIsNoLitter(t *testing.T) {
	parent := t.TempDir()
	dead, rescued, copied := filepath.Join(parent, "geospec-1"), filepath.Join(parent, "geospec-2"), filepath.Join(parent, "geospec-backup")
	c := newCluster(0)
	defer c.Close()
	for _, err := range []error{
		os.Mkdir(dead, 0o700), os.WriteFile(scratchLock(dead), nil, 0o600), os.CopyFS(copied, os.DirFS(dead)),
		os.Mkdir(rescued, 0o700), os.WriteFile(scratchLock(rescued), nil, 0o600), c.lock(rescued),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	sweepScratch(parent)
	if left, _ := filepath.Glob(parent + "/*"); len(left) != 2 || left[0] != rescued {
		t.Errorf("the folders are %v", left)
	}
}
