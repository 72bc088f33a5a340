package store_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
)

// withFaults runs a test on a fake clock, which also fails it if a goroutine is left.
func withFaults(t *testing.T, test func(*testing.T, *storetest.Store, *store.Store)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		faults := storetest.New(t)
		test(t, faults, storetest.MustOpen(t, faults.Location))
	})
}

// everyCall makes each kind of call, checks the answers, and leaves the store empty.
func everyCall(t *testing.T, s *store.Store) {
	ctx, data := t.Context(), storetest.Noise(2000)
	must(t, s.WriteSaved(ctx, folder, "a", storetest.Bytes(data)))
	wantObject(t, s, "a", data)
	if got, err := storetest.Drain(s.OpenSaved(ctx, folder, "a", 100, 1500)); err != nil || !bytes.Equal(got, data[100:1600]) {
		t.Fatalf("a range gave %d other bytes, %v", len(got), err)
	}
	if names, err := s.SavedObjects(ctx, folder); err != nil || !slices.Equal(names, []string{"a"}) {
		t.Fatalf("listed %q, %v", names, err)
	}
	d, body := storetest.Dataset(t, data)
	must(t, s.PutDataset(ctx, d, bytes.NewReader(body)))
	d, err := s.Dataset(ctx, d.ID)
	must(t, err)
	if got, err := storetest.Drain(d.OpenNames(ctx)); err != nil || !bytes.Equal(got, data) {
		t.Fatalf("the dataset gave %d other bytes, %v", len(got), err)
	}
	must(t, s.DeleteDataset(ctx, store.Generation{Dataset: d.ID}))
	must(t, s.DeleteJob(ctx, folder.Job))
}

func TestAnyCallMayFail(t *testing.T) {
	var calls int
	withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
		everyCall(t, s)
		calls = faults.Calls()
	})
	for name, fault := range map[string]storetest.Fault{
		"once":          {},
		"for minutes":   {For: store.RetryLimit - time.Second},
		"hanging":       {Err: storetest.ErrHang, Times: 3},
		"after the act": {Err: storetest.ErrLostReply},
	} {
		t.Run(name, func(t *testing.T) {
			for fault.Nth = 1; fault.Nth <= calls; fault.Nth++ {
				withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
					faults.Fail(fault)
					everyCall(t, s)
					if left := files(t, faults.Dir); faults.Failed() == 0 || len(left) > 0 {
						t.Errorf("call %d: %d failures left %q", fault.Nth, faults.Failed(), left)
					}
				})
			}
		})
	}
}

func TestACallGivesUpAtTheLimitOrWithItsContext(t *testing.T) {
	for _, cause := range []error{storetest.ErrInjected, storetest.ErrHang} {
		withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
			var log strings.Builder
			s.Log = slog.New(slog.NewTextHandler(&log, nil))
			faults.Fail(storetest.Fault{Times: storetest.Forever, Err: cause})
			start := time.Now()
			_, err := s.Jobs(t.Context())
			if took := time.Since(start); !errors.Is(err, store.ErrUnavailable) || errors.Is(err, context.Canceled) ||
				took < store.RetryLimit || took > store.RetryLimit+time.Minute {
				t.Errorf("got %v after %v", err, took)
			}
			if strings.Count(log.String(), "listing jobs/") != 1 {
				t.Errorf("logged %q", log.String())
			}

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start = time.Now()
			if _, err := s.Jobs(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Minute {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
		})
	}
}

func TestASlowCallerIsNotAHungStore(t *testing.T) {
	withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
		data, tries := storetest.Noise(1<<20), 0
		faults.Fail(storetest.Fault{Ops: storetest.Commit})
		must(t, s.WriteSaved(t.Context(), folder, "a", func(w io.Writer) error {
			tries++
			time.Sleep(time.Hour)
			defer time.Sleep(time.Hour)
			return storetest.Bytes(data)(w)
		}))
		r, err := s.OpenSaved(t.Context(), folder, "a", 0, -1)
		must(t, err)
		defer r.Close()
		before := faults.Calls()
		for range 2 {
			time.Sleep(time.Hour)
			_, err = io.ReadFull(r, make([]byte, block-magic))
			must(t, err)
		}
		if calls := faults.Calls() - before; tries != 2 || calls != 2 {
			t.Errorf("%d tries to write, %d calls for two reads", tries, calls)
		}
	})
}

func TestAReadDoesNotResumeInAnotherObject(t *testing.T) {
	withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
		must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(storetest.Noise(1000))))
		r, err := s.OpenSaved(t.Context(), folder, "a", 0, -1)
		must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(storetest.Noise(1001))))
		faults.Fail(storetest.Fault{Ops: storetest.Read})
		if _, err := storetest.Drain(r, err); err == nil || !strings.Contains(err.Error(), "changed") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAFullStoreFailsAtOnceAndKeepsWhatItHad(t *testing.T) {
	for _, op := range []storetest.Op{storetest.Create, storetest.Write, storetest.Commit} {
		for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT} {
			withFaults(t, func(t *testing.T, faults *storetest.Store, s *store.Store) {
				before := storetest.Noise(10)
				must(t, s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(before)))
				faults.Fail(storetest.Fault{Ops: op, Err: cause})
				replacing := s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(make([]byte, 1<<20)))

				d, body := storetest.Dataset(t, before)
				faults.Fail(storetest.Fault{Ops: op, Nth: 2, Err: cause})
				for _, err := range []error{replacing, s.PutDataset(t.Context(), d, bytes.NewReader(body))} {
					if !errors.Is(err, store.ErrFull) || !errors.Is(err, cause) {
						t.Errorf("got %v", err)
					}
				}
				wantObject(t, s, "a", before)
				must(t, s.DeleteDataset(t.Context(), store.Generation{Dataset: d.ID})) // as a coordinator does
				if left := files(t, faults.Dir); len(left) != 1 {
					t.Errorf("the store holds %q", left)
				}
			})
		}
	}
}
