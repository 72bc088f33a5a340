package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/engine"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

const (
	// keepIdle is how long a holding waits for its job's next session.
	keepIdle = 10 * time.Minute

	// A worker gives freed memory back once no holding has ended for this long.
	trimAfter = 200 * time.Millisecond
)

var errReplaced = errors.New("a later attempt at the job has begun")

// holding is what a worker has of one job. Only the session under way uses its graph,
// pieces and tally.
type holding struct {
	graph   *engine.Holding
	bytes   uint64 // of the graph, when it was last loaded
	owned   []*geospecv1.ShardRange
	unsaved unsavedPieces
	tally   *geospecv1.WorkerShare
}

func newHolding() *holding {
	return &holding{graph: &engine.Holding{}, tally: &geospecv1.WorkerShare{}}
}

// tenancy is a job's place on a worker. It is guarded by the holdings' lock.
type tenancy struct {
	epoch  uint64
	memory uint64
	found  uint64   // the bytes of the rows that its session began with, until they have moved to their owners
	held   *holding // nil once freed; the epoch still fences off earlier attempts
	expiry *time.Timer

	// Of the session under way, if any.
	end   context.CancelCauseFunc
	ended chan struct{}
	links *links
}

// bytes returns the memory that the job may use.
func (t *tenancy) bytes() uint64 { return max(t.memory, t.found) }

// holdings is the jobs on a worker, and the graphs that they have left.
type holdings struct {
	memory uint64

	mu   sync.Mutex
	jobs map[string]*tenancy
	kept []*keptGraph // the least recently used first
	trim *time.Timer
}

func newHoldings(memory uint64) *holdings {
	// Twice, since buffer pools let go only in the second collection.
	trim := time.AfterFunc(trimAfter, func() { debug.FreeOSMemory(); debug.FreeOSMemory() })
	return &holdings{memory: memory, jobs: make(map[string]*tenancy), trim: trim}
}

// fence raises a job's epoch to at least the attempt's, and ends any earlier session.
// It returns, with the lock held, the job's tenancy, or nil if a later epoch has come.
func (h *holdings) fence(attempt *workerv1.Attempt) *tenancy {
	h.mu.Lock()
	for {
		t := h.jobs[attempt.GetJob()]
		if t == nil {
			t = &tenancy{}
			h.jobs[attempt.GetJob()] = t
		}
		if t.epoch > attempt.GetEpoch() {
			return nil
		}
		if t.epoch = attempt.GetEpoch(); t.end == nil {
			return t
		}
		t.end(errReplaced)
		ended := t.ended
		h.mu.Unlock()
		<-ended
		h.mu.Lock()
	}
}

// enter gives a session its job's holding. The session must call leave.
func (h *holdings) enter(open *workerv1.Open, end context.CancelCauseFunc) (held *holding, leave func(), err error) {
	t := h.fence(open.GetAttempt())
	defer h.mu.Unlock()
	if t == nil {
		return nil, nil, fmt.Errorf("attempt %d: %w", open.GetAttempt().GetEpoch(), errReplaced)
	}
	if t.held == nil {
		t.held = cmp.Or(h.take(open.GetKeptGraph()), newHolding())
	}
	t.memory, t.found, t.end, t.ended = open.GetMemoryBytes(), t.held.bytes, end, make(chan struct{})
	h.makeRoom()
	return t.held, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		close(t.ended)
		t.end, t.links = nil, nil
		h.makeRoom()
		h.expire(open.GetAttempt().GetJob(), t)
	}, nil
}

// reserve changes the memory set aside for an attempt that is under way.
func (h *holdings) reserve(attempt *workerv1.Attempt, bytes uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.jobs[attempt.GetJob()]; t != nil && t.epoch == attempt.GetEpoch() && t.end != nil {
		t.memory = bytes
		h.makeRoom()
	}
}

// regrouped says that a job has only its own rows here, which its promise covers.
func (h *holdings) regrouped(job string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.jobs[job]
	t.found, t.held.bytes = 0, 0
}

// makeRoom frees idle holdings while the jobs have been promised more than there is. Kept
// graphs have only what is left.
func (h *holdings) makeRoom() {
	promised := uint64(0)
	for _, t := range h.jobs {
		promised += t.bytes()
	}
	for _, t := range h.jobs {
		if promised > h.memory && t.end == nil {
			promised -= t.bytes()
			t.held, t.memory, t.found = nil, 0, 0
		}
	}
	h.dropBeside(promised)
}

// expire forgets a job unless a session comes for it in time.
func (h *holdings) expire(job string, t *tenancy) {
	if t.expiry != nil {
		t.expiry.Stop()
	}
	epoch := t.epoch
	t.expiry = time.AfterFunc(keepIdle, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.jobs[job] == t && t.epoch == epoch && t.end == nil {
			delete(h.jobs, job)
			h.trim.Reset(trimAfter)
		}
	})
	h.trim.Reset(trimAfter)
}

// release frees a job's holding, unless a later attempt has it. With a key, its graph is kept.
func (h *holdings) release(attempt *workerv1.Attempt, key string) {
	t := h.fence(attempt)
	defer h.mu.Unlock()
	if t == nil {
		return
	}
	if key != "" && t.held != nil {
		h.keep(key, t.held)
	}
	t.held, t.memory, t.found = nil, 0, 0
	h.makeRoom()
	if h.expire(attempt.GetJob(), t); t.epoch <= 1 { // there is no earlier attempt to refuse
		t.expiry.Stop()
		delete(h.jobs, attempt.GetJob())
	}
}

// link lets peers reach a session.
func (h *holdings) link(l *links) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.jobs[l.attempt.GetJob()].links = l
}

// linksOf returns those of an attempt that is under way, or nil.
func (h *holdings) linksOf(attempt *workerv1.Attempt) *links {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.jobs[attempt.GetJob()]; t != nil && t.links != nil && t.links.attempt.GetEpoch() == attempt.GetEpoch() {
		return t.links
	}
	return nil
}

// sessions returns a channel for each session under way, which closes when it ends.
func (h *holdings) sessions() []<-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	var ends []<-chan struct{}
	for _, t := range h.jobs {
		if t.end != nil {
			ends = append(ends, t.ended)
		}
	}
	return ends
}

// promised returns the memory set aside for the jobs that are held.
func (h *holdings) promised() (bytes uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.jobs {
		bytes += t.bytes()
	}
	return bytes
}

// spare returns the memory in kept graphs.
func (h *holdings) spare() uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.keptBytes()
}

// drain waits a while for the sessions under way to end.
func (h *holdings) drain(patience time.Duration) {
	timeUp := time.After(patience)
	for ends := h.sessions(); len(ends) > 0; ends = h.sessions() {
		select {
		case <-ends[0]:
		case <-timeUp:
			return
		}
	}
}

// close frees everything, once the server has stopped and so ended every session.
func (h *holdings) close() {
	h.drain(time.Second)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.jobs {
		if t.expiry != nil {
			t.expiry.Stop()
		}
	}
	h.dropBeside(h.memory)
	h.trim.Stop()
}
