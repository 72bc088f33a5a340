package checkpoint_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/geospec/geospec/internal/cluster/checkpoint"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

func TestOnlyAnObjectThatAloneCannotBeReadIsDamaged(t *testing.T) {
	const job = "01900000-0000-7000-8000-000000000000"
	for key, want := range map[string]error{"manifest": checkpoint.ErrDamaged, "journal": checkpoint.ErrDamaged, "": store.ErrUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			faults := storetest.New(t)
			s, name := storetest.MustOpen(t, faults.Location), &storev1.CheckpointName{Epoch: 1, Operations: 7}
			journal, err := checkpoint.NewJournal()
			if err != nil {
				t.Fatal(err)
			}
			defer journal.Close()
			if err := checkpoint.Write(t.Context(), s, job, name, &storev1.Checkpoint{}, journal); err != nil {
				t.Fatal(err)
			}
			faults.Fail(storetest.Fault{Key: key, Times: storetest.Forever})
			if _, err := checkpoint.Read(t.Context(), s, job, name, journal); !errors.Is(err, want) {
				t.Errorf("with every call for %q failing, got %v", key, err)
			}
		})
	}
}
