package cluster_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/geospec/geospec/internal/cluster/wire"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// crowd is enough workers for some batches to be relayed, even after two are lost.
const crowd = wire.FanOut + 4

func crowded() *geospecv1.JobSpec {
	return spectrum(modelSpec("sphere", 256*crowd, 4, 200), "centered", "", 4)
}

func TestTheCoordinatorSendsABatchToFewWorkers(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(crowd, 0)
	var hearers sync.Map
	r.intercept.Store(new(func(target string, message any) error {
		if request, _ := message.(*workerv1.SessionRequest); request.GetBatch() != nil {
			hearers.Store(target, true)
		}
		return nil
	}))
	run, count := r.finish(r.submit(crowded(), on(crowd)), runLocally(t, crowded(), nil, 1), "relayed"), 0
	for range hearers.Range {
		count++
	}
	untallied := slices.ContainsFunc(run.GetShares(), func(s *geospecv1.WorkerShare) bool { return s.GetSolveBytesReceived() == 0 })
	if count != wire.FanOut || run.GetWorkers() != crowd || run.GetRecoveries() != 0 || untallied {
		t.Errorf("%d workers heard from the coordinator in %v", count, run)
	}
}

func TestAWorkerMayBeLostAnywhereOnABatchsRoute(t *testing.T) {
	t.Parallel()
	r, want := newRig(t, never), runLocally(t, crowded(), nil, 1)
	workers := r.hire(crowd, 0)
	for i, place := range []string{"follower", "head"} {
		count := crowd - i
		var peers []*workerv1.Peer
		await, release := r.holdAt(func(request *workerv1.SessionRequest) bool {
			if peers == nil {
				peers = request.GetPlace().GetPeers()
			}
			return batchFrom(midway)(request)
		})
		id := r.submit(crowded(), on(uint32(count)))
		await()
		rank := count - 1
		if place == "head" {
			rank = wire.RouteOf(rank, count).Parent
		}
		r.intercept.Store(nil)
		workers[slices.IndexFunc(workers, func(w *role) bool { return w.Addr().String() == peers[rank].GetAddress() })].kill()
		release()
		if run := r.finish(id, want, "without a "+place); int(run.GetWorkers()) != count-1 || run.GetRecoveries() != 1 {
			t.Errorf("without a %s it ran as %v", place, run)
		}
	}
}

func TestARelayedBatchThatFailsEndsItsJob(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(crowd, 0)
	var head string
	r.intercept.Store(new(func(target string, message any) error {
		request, is := message.(*workerv1.SessionRequest)
		if peers := request.GetPlace().GetPeers(); peers != nil {
			head = peers[wire.RouteOf(crowd-1, crowd).Parent].GetAddress()
		} else if is && target == head && batchFrom(1)(request) {
			request.GetBatch().First++ // the last to be sent, so only that head and its follower see this
		}
		return nil
	}))
	if _, err := r.api.Wait(t.Context(), r.submit(crowded(), on(crowd)), nil); err == nil || !strings.Contains(err.Error(), "was due") {
		t.Errorf("got %v", err)
	}
}

func TestAProductOfTheCenteredOperatorTakesAtMostTwoRoundTrips(t *testing.T) {
	t.Parallel()
	spec, r := spectrum(modelSpec("sphere", 3000, 16, 100), "centered", "", 16), newRig(t, never)
	r.hire(3, 0)
	run := r.finish(r.submit(spec, on(3)), runLocally(t, spec, nil, 1), "centered")
	if run.GetRoundTrips() > 2*run.GetProducts() {
		t.Errorf("%d products took %d round trips", run.GetProducts(), run.GetRoundTrips())
	}
}
