package store

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/geospec/geospec/internal/fault"
)

// ownerKey holds the id of the cluster whose jobs the store serves. A cluster
// removes the datasets that none of its jobs use, so two must never share a store.
const ownerKey = "geospec-cluster"

// Owner returns the id of the store's cluster, or "".
func (s *Store) Owner(ctx context.Context) (string, error) {
	id, err := s.bucket.ReadAll(ctx, ownerKey)
	if err != nil && !missing(err) {
		return "", fmt.Errorf("reading the store: %w", err)
	}
	return strings.TrimSpace(string(id)), nil
}

// Claim gives the store to a cluster, unless it belongs to another.
func (s *Store) Claim(ctx context.Context, cluster string) error {
	owner, err := s.Owner(ctx)
	switch {
	case err != nil || owner == cluster:
		return err
	case owner != "":
		return fault.Inputf("the store belongs to a cluster with another etcd: choose another, or remove %s if that cluster is gone",
			filepath.Join(s.dir, ownerKey))
	}
	return s.put(ctx, ownerKey, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, cluster)
		return err
	})
}
