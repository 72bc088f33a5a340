package store

import (
	"context"
	"errors"
	"strings"

	"github.com/geospec/geospec/internal/fault"
)

// ownerKey holds the id of the cluster whose jobs the store serves. A cluster
// removes the datasets that none of its jobs use, so two must never share a store.
const ownerKey = "geospec-cluster"

// Owner returns the id of the store's cluster, or "".
func (s *Store) Owner(ctx context.Context) (string, error) {
	id, err := s.readAll(ctx, ownerKey)
	if err != nil && !errors.Is(err, ErrMissing) {
		return "", err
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
		return fault.Inputf("the store belongs to a cluster with another etcd: choose another, or remove %s/%s if that cluster is gone",
			s, ownerKey)
	}
	return s.putBytes(ctx, ownerKey, []byte(cluster+"\n"))
}
