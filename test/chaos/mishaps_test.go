//go:build chaos

package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/geospec/geospec/test/rig"
)

// mishap is a fault that befalls data or a user, where the others befall a process or a link.
type mishap string

const (
	etcdRestored        mishap = "etcd restored"
	etcdRestoredRunning mishap = "etcd restored under a running cluster"
	etcdLost            mishap = "etcd lost"
	etcdLostRunning     mishap = "etcd lost under a running cluster"
	damagedCheckpoint   mishap = "a checkpoint damaged"
	damagedPieces       mishap = "pieces of a join damaged"
	damagedChunk        mishap = "a dataset's chunk damaged"
	damagedArray        mishap = "a result array damaged"
	unmountedStore      mishap = "the store unmounted"
	fullStore           mishap = "the store full"
	fullEtcd            mishap = "etcd at its quota"
	takeover            mishap = "a running job paused for urgent ones"

	flippedBit      mishap = "damage by a flipped bit"
	truncation      mishap = "damage by truncation"
	swap            mishap = "damage by a swap"
	removal         mishap = "damage by deletion"
	damageMet       mishap = "damaged saved work read by its job"
	ledOnEmptyStore mishap = "a coordinator elected on the empty folder"
	deletion        mishap = "a job deleted"
	sharerDeleted   mishap = "a job deleted that shares its dataset"
	hangUp          mishap = "SIGHUP to a waiting command"
	eviction        mishap = "SIGTERM to a waiting command"
)

var (
	// Each schedule has one of these.
	graveMishaps = []mishap{
		etcdRestored, unmountedStore, damagedChunk, damagedPieces, damagedCheckpoint, etcdLost,
		takeover, etcdRestoredRunning, damagedArray, etcdLostRunning, fullStore, fullEtcd,
	}
	// These are variants of them, or are cheap enough to come on top.
	otherMishaps = []mishap{flippedBit, truncation, swap, removal, damageMet, ledOnEmptyStore, deletion, sharerDeleted, hangUp, eviction}
)

// step is a part of a mishap. It is taken by the player of its round, which strikes with
// no fault meanwhile.
type step struct {
	when    moment
	reached float64 // the share of the phase that is let pass
	variant int     // of the mishap, from 0 to 3
	pick    int     // chooses among equal objects or nodes
	lasts   time.Duration

	// take reports false if there is nothing to harm yet.
	take func(*player, step) bool
}

// point is a moment of a round.
type point struct {
	round int
	when  moment
}

// points are in the order in which they come. The last round's job is submitted first.
var points = []point{{1, upload}, {0, upload}, {0, graph}, {0, checkpointed}, {0, download}, {1, graph}, {1, checkpointed}, {1, download}}

// plot adds steps to a schedule.
type plot struct {
	*schedule
	r       *rand.Rand
	variant int
}

func (p plot) add(at point, take func(*player, step) bool) {
	steps := &p.rounds[at.round].steps
	*steps = append(*steps, step{
		when: at.when, reached: 0.5 * p.r.Float64(), pick: p.r.IntN(1 << 30), take: take, variant: p.variant,
		lasts: time.Duration(float64(lease) * (0.2 + p.r.Float64())).Round(time.Millisecond),
	})
	slices.SortStableFunc(*steps, func(a, b step) int { return cmp.Compare(slices.Index(moments, a.when), slices.Index(moments, b.when)) })
}

// insist adds a step to every round, since a job may end before the step can land.
func (p plot) insist(when moment, take func(*player, step) bool) {
	for round := range p.rounds {
		p.add(point{round, when}, take)
	}
}

func (s *schedule) addMishaps(r *rand.Rand, seed uint64) {
	// Consecutive seeds go through all the grave mishaps, and each pass pairs them with other jobs.
	// The variants go round too, so that the first pass has them all.
	p, count := plot{s, r, int((seed + seed/8) % 4)}, uint64(len(graveMishaps))
	s.mishap = graveMishaps[(seed-1+(seed-1)/count)%count]
	sharer := slices.IndexFunc(s.rounds, func(r round) bool { return r.job.Data != nil })
	if s.mishap == damagedChunk && sharer < 0 {
		s.mishap = damagedArray
	}
	at := p.pointOfMishap(sharer)
	// A brief job would fail on a damaged dataset or a full store, and show nothing new.
	deletes := r.IntN(3) == 0 && s.mishap != damagedChunk && (s.mishap != fullStore || at.round == 1)
	if deletes || s.mishap == fullEtcd {
		p.add(point{0, download}, runBrief(s.rounds[max(sharer, 0)].job.Brief))
	}
	p.addGrave(at, s.rounds[1-max(sharer, 0)].job.Brief)
	if deletes && s.mishap != fullEtcd { // which deletes the job itself
		if at.round == 0 || s.mishap != fullStore && s.mishap != unmountedStore {
			at = point{1, oneOf(r, queued, graph, checkpointed)}
		}
		p.add(at, deleteBrief)
	}
	// The command might see its job forgotten or failed, or its arrays damaged.
	if s.rounds[1].job.Data == nil && slices.Contains([]mishap{damagedCheckpoint, damagedPieces, damagedChunk, unmountedStore, takeover}, s.mishap) {
		s.rounds[1].byCommand = true
		p.add(oneOf(r, point{0, checkpointed}, point{1, graph}, point{1, graph}, point{1, checkpointed}), signalCommand)
	}
}

// pointOfMishap chooses when the grave mishap strikes, given the round that has a dataset.
func (p plot) pointOfMishap(sharer int) point {
	switch p.mishap {
	case damagedCheckpoint:
		return point{0, checkpointed}
	case damagedPieces:
		return point{0, graph}
	case damagedChunk:
		return point{sharer, oneOf(p.r, queued, graph, checkpointed)}
	case damagedArray:
		return point{p.r.IntN(len(p.rounds)), download}
	case fullEtcd:
		return oneOf(p.r, points[5:]...)
	case takeover:
		return point{0, oneOf(p.r, graph, solve, checkpointed)}
	case fullStore: // mostly early, since a job may end while the store is being filled
		return oneOf(p.r, point{0, upload}, point{0, upload}, point{0, graph}, point{1, queued}, point{1, graph}, point{1, checkpointed}, point{1, download})
	case unmountedStore:
		return oneOf(p.r, append(slices.Clone(points[1:]), point{0, write}, point{1, write})...)
	default:
		return oneOf(p.r, points[2:]...)
	}
}

// addGrave is given a brief job that needs no dataset.
func (p plot) addGrave(at point, brief *rig.Job) {
	switch p.mishap {
	case etcdRestored, etcdRestoredRunning:
		p.add(oneOf(p.r, points[:slices.Index(points, at)+1]...), takeSnapshot)
		p.add(at, replaceEtcd)
	case etcdLost, etcdLostRunning:
		p.add(at, replaceEtcd)
	case damagedCheckpoint, damagedPieces:
		p.checkpointEvery = 100 * time.Millisecond // so that there is saved work
		p.insist(at.when, damageSavedWork)
	case takeover:
		p.insist(at.when, takeOver(brief))
	case fullEtcd:
		p.add(at, exhaustEtcd)
	case damagedChunk:
		p.add(at, damageChunk)
	case damagedArray:
		p.add(at, damageArray)
	case unmountedStore:
		p.add(at, unmount)
	default:
		p.add(at, fill)
	}
}

// landed notes and counts a mishap.
func (r *run) landed(m mishap) {
	r.note("mishap: %s", m)
	r.summary.landed(m)
}
