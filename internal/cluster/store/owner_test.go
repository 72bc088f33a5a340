package store_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
)

func TestAnUnmountedFolderIsNeitherReadNorWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, ctx := filepath.Join(t.TempDir(), "store"), t.Context()
		s := storetest.MustOpen(t, dir)
		write := func() error {
			return s.WriteSaved(ctx, folder, "object", func(w io.Writer) error {
				_, err := w.Write([]byte{1})
				return err
			})
		}
		must(t, errors.Join(s.Claim(ctx, "ours"), s.Confirm(ctx, "ours"), write()))

		must(t, errors.Join(os.Rename(dir, dir+".away"), os.Mkdir(dir, 0o700)))
		_, reading := storetest.Drain(s.OpenSaved(ctx, folder, "object", 0, -1))
		_, listing := s.Jobs(ctx)
		for _, err := range []error{reading, listing, write(), s.DeleteJob(ctx, folder.Job), s.Confirm(ctx, "ours")} {
			if !errors.Is(err, store.ErrUnavailable) || store.Lost(err) {
				t.Errorf("got %v", err)
			}
		}

		must(t, errors.Join(os.Remove(dir), os.Rename(dir+".away", dir))) // only an empty folder can be removed
		wantObject(t, s, "object", []byte{1})
	})
}
