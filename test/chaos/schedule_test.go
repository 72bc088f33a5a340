//go:build chaos

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/geospec/geospec/test/rig"
)

const lease = 2 * time.Second

// schedule is all that a seed decides. Where within a phase a fault lands is up to the
// machine.
type schedule struct {
	workers         int
	checkpointEvery time.Duration // 0 for the default
	groupSize       int           // in products
	mishap          mishap        // the grave one

	// The rounds run in turn. The last one's job is submitted first of all, and asks for
	// one worker too many, so that it stays queued through the others' faults.
	rounds []round
}

// round is a job, the faults that strike it, and the steps of mishaps, each in order.
type round struct {
	job    *rig.Job
	faults []fault
	steps  []step

	byCommand bool // the job is submitted by a real command, which waits for it
}

type fault struct {
	when    moment
	reached float64 // the share of the phase that is let pass
	target  target
	harm    harm
	from    target // what a cut parts the target from
	pick    int    // chooses among equal nodes
	lasts   time.Duration
}

func (f fault) String() string {
	if f.harm == reset || f.harm == blackHole {
		return fmt.Sprintf("%s between %s and %s for %v", f.harm, f.target, f.from, f.lasts)
	}
	return fmt.Sprintf("%s of %s for %v", f.harm, f.target, f.lasts)
}

// moment is a point in a job's life, as its client sees it.
type moment string

const (
	upload       moment = "upload"
	submit       moment = "submit"
	queued       moment = "queued"
	graph        moment = "graph"
	solve        moment = "solve"
	checkpointed moment = "solve, after a checkpoint"
	density      moment = "density"
	write        moment = "write"
	download     moment = "download"
	recovering   moment = "recover"
)

// moments are in the order in which they come, but for the last.
var moments = []moment{upload, submit, queued, graph, solve, checkpointed, density, write, download, recovering}

type target string

const (
	aWorker      target = "a worker"
	twoWorkers   target = "two workers"
	allWorkers   target = "all workers"
	leader       target = "the leader"
	standby      target = "the standby"
	coordinators target = "both coordinators"
	etcdMember   target = "a member of etcd"
	etcdLeader   target = "etcd's leader"
	etcdQuorum   target = "two members of etcd"
	allEtcd      target = "all of etcd"
	everything   target = "everything"
	user         target = "the client"
)

var targets = []target{aWorker, twoWorkers, allWorkers, leader, standby, coordinators, etcdMember, etcdLeader, etcdQuorum, allEtcd, everything}

type harm string

const (
	kill      harm = "SIGKILL"
	terminate harm = "SIGTERM"
	freeze    harm = "SIGSTOP"
	reset     harm = "reset"
	blackHole harm = "black hole"
)

var harms = []harm{kill, terminate, freeze, reset, blackHole}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newSchedule(seed uint64, jobs []*rig.Job) schedule {
	r := rand.New(rand.NewPCG(seed, 0x6368616f73))
	s := schedule{workers: oneOf(r, 3, 3, 4), checkpointEvery: oneOf(r, 100*time.Millisecond, 100*time.Millisecond, 300*time.Millisecond, 0)}
	s.groupSize = 1 + int(seed/uint64(len(jobs))+seed)%4
	for i := range 2 {
		// Consecutive seeds go through all the jobs.
		next := round{job: jobs[(seed+uint64(i*len(jobs)/2))%uint64(len(jobs))]}
		choices := []moment{graph, graph, write, download}
		if i == 0 {
			choices = append(choices, submit)
		}
		if i == 0 && next.job.Data != nil {
			choices = append(choices, upload)
		}
		if next.job.Spec.GetGenerate() == nil {
			choices = append(choices, solve, checkpointed, checkpointed, checkpointed)
		}
		if next.job.Spec.GetSpectrum().GetDensity() {
			choices = append(choices, density, density, density)
		}
		when := []moment{oneOf(r, choices...), oneOf(r, choices...)}
		slices.SortFunc(when, func(a, b moment) int { return slices.Index(moments, a) - slices.Index(moments, b) })
		if r.IntN(2) == 0 {
			when = slices.Insert(when, 1, recovering)
		}
		for _, m := range when {
			next.faults = append(next.faults, newFault(r, m))
		}
		s.rounds = append(s.rounds, next)
	}
	s.addMishaps(r, seed)
	return s
}

func newFault(r *rand.Rand, when moment) fault {
	f := fault{
		when: when, reached: 0.6 * r.Float64(), pick: r.IntN(60),
		harm: oneOf(r, kill, kill, kill, terminate, freeze, freeze, reset, blackHole, blackHole),
		target: oneOf(r, aWorker, aWorker, aWorker, aWorker, twoWorkers, allWorkers, allWorkers,
			leader, leader, leader, leader, standby, coordinators, etcdMember, etcdLeader, etcdQuorum, allEtcd, everything),
	}
	if when == upload || when == submit || when == download { // which workers have no part in
		f.target = oneOf(r, leader, leader, leader, standby, coordinators, etcdLeader, etcdQuorum, everything)
	}
	switch f.from = everything; f.target {
	case aWorker, twoWorkers, allWorkers:
		f.from = oneOf(r, everything, everything, allEtcd, coordinators, allWorkers, twoWorkers)
	case leader, standby, coordinators:
		f.from = oneOf(r, everything, everything, allEtcd, allEtcd, allWorkers, coordinators, user)
	case etcdMember, etcdLeader, etcdQuorum:
		f.from = oneOf(r, everything, allEtcd)
	}
	// Some end well within a lease, some near its end, and some long after.
	f.lasts = time.Duration(float64(lease) * oneOf(r, 0.2, 1, 2, 2) * (0.5 + r.Float64())).Round(time.Millisecond)
	return f
}
