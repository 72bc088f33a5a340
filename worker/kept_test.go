package worker

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/geospec/geospec/internal/job"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// finish runs a job that takes any graph kept under a key, and leaves one of 30 bytes.
func finish(t *testing.T, h *holdings, key string) (found bool) {
	t.Helper()
	const bytes = 30
	attempt := &workerv1.Attempt{Job: "on " + key, Epoch: 1}
	held, leave, err := h.enter(&workerv1.Open{Attempt: attempt, MemoryBytes: bytes, KeptGraph: key}, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	found, held.bytes = held.bytes > 0, bytes
	leave()
	h.release(attempt, key)
	return found
}

func wantKept(t *testing.T, h *holdings, want string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	var keys []string
	for _, k := range h.kept {
		keys = append(keys, k.key)
	}
	if got := strings.Join(keys, " "); got != want {
		t.Errorf("it keeps %q, want %q", got, want)
	}
}

func TestKeptGraphsGiveWayToJobsInTheOrderOfTheirUse(t *testing.T) {
	h := newHoldings(job.ProcessBytes + 100)
	defer h.close()
	for i, key := range []string{"a", "b", "c", "a"} {
		if found := finish(t, h, key); found != (i == 3) {
			t.Errorf("job %d found its graph: %t", i, found)
		}
	}
	wantKept(t, h, "b c a")
	_, _, end, _ := visit(h, "growing", 1, 11)
	defer end(context.Canceled)
	wantKept(t, h, "c a")
	h.reserve(&workerv1.Attempt{Job: "growing", Epoch: 1}, 41)
	if wantKept(t, h, "a"); h.spare() != 30 || h.promised() != 41 {
		t.Errorf("%d bytes are kept and %d promised", h.spare(), h.promised())
	}
}

func TestAKeptGraphServesOneJobAndCountsUntilItHasMoved(t *testing.T) {
	h := newHoldings(job.ProcessBytes + 100)
	defer h.close()
	finish(t, h, "a")
	for i, name := range []string{"first", "second"} {
		held, leave, _ := h.enter(&workerv1.Open{Attempt: &workerv1.Attempt{Job: name}, KeptGraph: "a"}, func(error) {})
		if leave(); (held.bytes > 0) != (i == 0) || h.promised() != 30 {
			t.Errorf("the %s job has %d bytes, of %d promised", name, held.bytes, h.promised())
		}
	}
	if h.regrouped("first"); h.promised()+h.spare() != 0 {
		t.Errorf("%d bytes are still promised", h.promised())
	}
}

func TestAnIdleGraphGoesAfterAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHoldings(job.ProcessBytes + 100)
		defer h.close()
		finish(t, h, "a")
		finish(t, h, "b")
		time.Sleep(job.KeepGraph - time.Second)
		finish(t, h, "a")
		time.Sleep(2 * time.Second)
		wantKept(t, h, "a")
		time.Sleep(job.KeepGraph)
		wantKept(t, h, "")
	})
}
