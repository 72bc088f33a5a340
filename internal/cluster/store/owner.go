package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/geospec/geospec/internal/fault"
)

// ownerKey holds the id of the cluster whose jobs the store serves. Two must never share a
// store, since neither would know which datasets the other's jobs read.
const ownerKey = "geospec-cluster"

// Owner returns the id of the store's cluster, or "".
func (s *Store) Owner(ctx context.Context) (string, error) {
	id, err := s.readAll(ctx, ownerKey)
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrUnmounted) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	s.claimed.Store(true)
	return strings.TrimSpace(string(id)), nil
}

// ErrUnmounted is one cause of [ErrUnavailable].
var ErrUnmounted = errors.New("it has lost its " + ownerKey + ", as after an unmount")

// mounted fails if a folder that had an owner is now without. In the empty folder that an
// unmount leaves, every object would seem lost, and what is written would vanish later.
func (s *Store) mounted() error {
	folder, isFolder := s.tree.(folderTree)
	if !isFolder || !s.claimed.Load() {
		return nil
	}
	if _, err := os.Stat(folder.path(ownerKey)); !errors.Is(err, fs.ErrNotExist) {
		return nil // the call itself will meet any other failure
	}
	return cmp.Or(folder.present(), ErrUnmounted)
}

// whileMounted makes a call's outcome count only if the store was there before and after.
func (s *Store) whileMounted(call func(*try) error) func(*try) error {
	return func(t *try) error {
		if err := s.mounted(); err != nil {
			return err
		}
		err := call(t)
		if t.kept && err == nil { // an object is open, which the empty folder would not have had
			return nil
		}
		return cmp.Or(s.mounted(), err)
	}
}

// Claim gives the store to a cluster that has none yet, unless it belongs to another.
func (s *Store) Claim(ctx context.Context, cluster string) error {
	if claimed, err := s.claimedBy(ctx, cluster); claimed || err != nil {
		return err
	}
	return s.putBytes(ctx, ownerKey, []byte(cluster+"\n"))
}

// Reclaim fails unless the store is the one that a cluster has claimed.
func (s *Store) Reclaim(ctx context.Context, cluster string) error {
	if claimed, err := s.claimedBy(ctx, cluster); claimed || err != nil {
		return err
	}
	return fault.Inputf("%s is not this cluster's store, as it has no %s: mount the store, or correct --store. "+
		"If the store or that file is lost for good, write %s to %s/%s", s, ownerKey, cluster, s, ownerKey)
}

// claimedBy reports whether the store is the cluster's. It fails if the store is another's.
func (s *Store) claimedBy(ctx context.Context, cluster string) (bool, error) {
	owner, err := s.Owner(ctx)
	switch {
	case err != nil || owner == cluster:
		return err == nil, err
	case owner == "":
		return false, nil
	}
	return false, fault.Inputf("%s/%s names a cluster with another etcd: choose another store, or if that etcd is lost, run \"geospec store recover\"",
		s, ownerKey)
}

// Confirm is Reclaim for a cluster that is running, whose volume may come back.
func (s *Store) Confirm(ctx context.Context, cluster string) error {
	owner, err := s.Owner(ctx)
	if err == nil && owner != cluster {
		return fmt.Errorf("%w: %s is no longer this cluster's, as after an unmount", ErrUnavailable, s)
	}
	return err
}
