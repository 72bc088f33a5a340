// Package checkpoint defines what a job saves in the store in order to recover: its
// checkpoints, and the finished pieces of its join.
//
// A checkpoint is a folder with the live blocks after some operation, the journal of
// the small results up to it, and a manifest. It counts once the job's record names
// it. The record has the manifest's hash, and the manifest has the journal's. The store
// checks every object as it is read.
package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/engine"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// Version is that of every format in this package.
const Version = 2

const (
	folderFormat   = "checkpoint-%d-%d" // the epoch, and the operations
	manifestObject = "manifest"
	journalObject  = "journal"
)

// ErrDamaged reports saved work that cannot be used, however often it is read.
var ErrDamaged = errors.New("it is damaged")

// orDamaged counts an object that is missing, too short or fails its check as damaged.
func orDamaged(err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if store.Lost(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// orUnreadable counts an object as damaged if every try at it has failed although the
// store answers other calls, as with a bad sector.
func orUnreadable(ctx context.Context, s *store.Store, err error) error {
	if !errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrUnmounted) {
		return err
	}
	ctx, done := context.WithTimeout(ctx, 5*time.Second)
	defer done()
	if _, outage := s.Owner(ctx); outage != nil {
		return err
	}
	return fmt.Errorf("%w: %s", ErrDamaged, err.Error())
}

// Folder returns where a checkpoint is kept.
func Folder(job string, name *storev1.CheckpointName) store.Saved {
	return store.Saved{Job: job, Folder: fmt.Sprintf(folderFormat, name.GetEpoch(), name.GetOperations())}
}

// Write stores the journal and the manifest, and puts the manifest's hash in name.
func Write(ctx context.Context, s *store.Store, job string, name *storev1.CheckpointName, manifest *storev1.Checkpoint, journal *Journal) error {
	folder := Folder(job, name)
	manifest.Version, manifest.Numerics, manifest.Operations = Version, engine.Numerics, name.GetOperations()
	err := s.WriteSaved(ctx, folder, journalObject, func(w io.Writer) error {
		hash := sha256.New()
		err := journal.copyTo(io.MultiWriter(w, hash))
		manifest.JournalSha256 = hash.Sum(nil)
		return err
	})
	if err != nil {
		return err
	}
	encoded, err := proto.Marshal(manifest)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(encoded)
	name.Sha256 = sum[:]
	return s.WriteSaved(ctx, folder, manifestObject, func(w io.Writer) error {
		_, err := w.Write(encoded)
		return err
	})
}

// Read returns a checkpoint's manifest, and makes its journal the given one's, ready
// to replay.
func Read(ctx context.Context, s *store.Store, job string, name *storev1.CheckpointName, journal *Journal) (*storev1.Checkpoint, error) {
	fetch := func(w io.Writer, object string, sum []byte) error {
		r, err := s.OpenSaved(ctx, Folder(job, name), object, 0, -1)
		if err != nil {
			return orUnreadable(ctx, s, orDamaged(err))
		}
		defer r.Close()
		hash := sha256.New()
		if _, err := io.Copy(io.MultiWriter(w, hash), r); err != nil {
			return orUnreadable(ctx, s, orDamaged(err))
		}
		if !bytes.Equal(hash.Sum(nil), sum) {
			return fmt.Errorf("%w: the %s does not match its hash", ErrDamaged, object)
		}
		return nil
	}
	var encoded bytes.Buffer
	if err := fetch(&encoded, manifestObject, name.GetSha256()); err != nil {
		return nil, err
	}
	manifest := &storev1.Checkpoint{}
	if err := proto.Unmarshal(encoded.Bytes(), manifest); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if manifest.GetVersion() != Version || manifest.GetNumerics() != engine.Numerics {
		return nil, fmt.Errorf("%w, or from another release: its format is %d and its numerics %d",
			ErrDamaged, manifest.GetVersion(), manifest.GetNumerics())
	}
	return manifest, journal.replace(func(w io.Writer) error { return fetch(w, journalObject, manifest.GetJournalSha256()) })
}

// Prune removes the checkpoints that a record's have replaced. It leaves later ones,
// which may be those of a coordinator that has taken over.
func Prune(ctx context.Context, s *store.Store, job string, kept []*storev1.CheckpointName) error {
	folders, err := s.SavedFolders(ctx, job)
	for _, folder := range folders {
		found := &storev1.CheckpointName{}
		if _, err := fmt.Sscanf(folder, folderFormat, &found.Epoch, &found.Operations); err != nil {
			continue
		}
		order := func(name *storev1.CheckpointName) int {
			return cmp.Or(cmp.Compare(found.GetEpoch(), name.GetEpoch()), cmp.Compare(found.GetOperations(), name.GetOperations()))
		}
		if order(kept[0]) < 0 && !slices.ContainsFunc(kept, func(name *storev1.CheckpointName) bool { return order(name) == 0 }) {
			err = errors.Join(err, s.DeleteSaved(ctx, Folder(job, found)))
		}
	}
	return err
}
