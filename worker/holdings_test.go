package worker

import (
	"context"
	"errors"
	"testing"

	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// visit begins a session that leaves when it is ended.
func visit(h *holdings, job string, epoch, memory uint64) (*holding, context.Context, context.CancelCauseFunc, error) {
	ctx, end := context.WithCancelCause(context.Background())
	held, leave, err := h.enter(&workerv1.Open{Attempt: &workerv1.Attempt{Job: job, Epoch: epoch}, MemoryBytes: memory}, end)
	if err == nil {
		context.AfterFunc(ctx, leave)
	}
	return held, ctx, end, err
}

func TestALaterEpochFencesOffEarlierOnes(t *testing.T) {
	h := newHoldings(100)
	defer h.close()
	first, replaced, _, _ := visit(h, "job", 2, 10)
	second, _, _, err := visit(h, "job", 5, 10)
	if err != nil || second != first || !errors.Is(context.Cause(replaced), errReplaced) {
		t.Fatalf("a later attempt gave %v, and ended the earlier with %v", err, context.Cause(replaced))
	}
	if h.release(&workerv1.Attempt{Job: "job", Epoch: 4}, ""); len(h.sessions()) != 1 {
		t.Error("an earlier attempt released a later one")
	}
	h.release(&workerv1.Attempt{Job: "job", Epoch: 5}, "")
	if _, _, _, err := visit(h, "job", 4, 10); !errors.Is(err, errReplaced) || h.promised() != 0 {
		t.Errorf("after the job's end an earlier attempt gave %v, and %d bytes are held", err, h.promised())
	}
}

func TestIdleRowsGiveWayOnlyWhenMemoryIsShort(t *testing.T) {
	for memory, kept := range map[uint64]bool{40: true, 41: false} {
		h := newHoldings(100)
		idle, _, end, _ := visit(h, "idle", 1, 60)
		end(nil)
		h.drain(keepIdle)
		_, _, endOther, _ := visit(h, "other", 1, memory)
		again, _, end, _ := visit(h, "idle", 2, 0)
		if (again == idle) != kept {
			t.Errorf("beside a job of %d bytes, kept is %t", memory, again == idle)
		}
		end(nil)
		endOther(nil)
		h.close()
	}
}
