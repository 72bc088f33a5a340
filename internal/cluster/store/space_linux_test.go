package store_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
)

func TestJobsLeaveRoomForTheMarkersOfADeletion(t *testing.T) {
	disk, ctx := storetest.SmallDisk(t, "4m"), t.Context()
	blobs := storetest.MustOpen(t, disk)
	retire := func(number uint64) error {
		return blobs.Retire(ctx, store.Generation{Dataset: strings.Repeat("a", 64), Number: number})
	}
	for _, size := range []int{1 << 20, 1} {
		var err error
		for i := 0; err == nil; i++ {
			err = blobs.WriteSaved(ctx, folder, fmt.Sprint(size, "-", i), storetest.Bytes(storetest.Noise(size)))
		}
		if !errors.Is(err, store.ErrFull) || !strings.Contains(err.Error(), "a reserve of 256 KiB") {
			t.Fatalf("objects of %d bytes ended with %v", size, err)
		}
	}
	if err := retire(0); err != nil {
		t.Errorf("with the reserve left: %v", err)
	}
	filler := storetest.Fill(t, disk)
	if err := retire(1); !errors.Is(err, store.ErrFull) {
		t.Errorf("with nothing left: %v", err)
	}
	if err := errors.Join(os.Remove(filler), retire(1)); err != nil {
		t.Errorf("with room again: %v", err)
	}
}
