//go:build chaos

package chaos

import (
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// leaveLimit is how long a process may take to end after SIGTERM.
const leaveLimit = 10 * time.Second

// resolve returns the nodes that a target now stands for.
func (c *cluster) resolve(t target, pick int) []*node {
	some := func(nodes []*node, count int) []*node { return slices.Concat(nodes, nodes)[pick%len(nodes):][:count] }
	switch t {
	case aWorker:
		return some(c.workers, 1)
	case twoWorkers:
		return some(c.workers, 2)
	case allWorkers:
		return c.workers
	case leader:
		return []*node{c.leader.Load()}
	case standby:
		return []*node{c.coordinators[1-slices.Index(c.coordinators, c.leader.Load())]}
	case coordinators:
		return c.coordinators
	case etcdMember:
		return some(c.etcd, 1)
	case etcdLeader:
		return []*node{c.etcdLeader.Load()}
	case etcdQuorum:
		return some(c.etcd, 2)
	case allEtcd:
		return c.etcd
	case user:
		return []*node{c.user}
	default:
		return c.nodes()
	}
}

// strike begins a fault, which ends by itself. It reports false if the fault found
// nothing to harm that an earlier one had not.
func (r *run) strike(f fault) (landed bool) {
	victims := r.resolve(f.target, f.pick)
	if f.harm == reset || f.harm == blackHole {
		others := r.resolve(f.from, f.pick)
		if f.from == everything {
			others = append(others, r.user)
		}
		hit, mend := r.network.cut(&cut{these: victims, those: others, silent: f.harm == blackHole})
		r.note("cut %d connections of %s", hit, names(victims))
		r.ongoing.Go(func() {
			time.Sleep(f.lasts)
			mend()
			r.note("mended the links of %s", names(victims))
		})
		return hit > 0
	}
	for _, n := range victims {
		if n.harmed.CompareAndSwap(false, true) {
			landed = true
			r.ongoing.Go(func() {
				defer n.harmed.Store(false)
				r.harm(n, f)
			})
		}
	}
	return landed
}

func (r *run) harm(n *node, f fault) {
	r.note("%s to %s", f.harm, n.Name)
	defer r.note("%s is back", n.Name)
	switch f.harm {
	case freeze:
		n.Signal(syscall.SIGSTOP)
		defer n.Signal(syscall.SIGCONT)
	case terminate:
		if !n.End(syscall.SIGTERM, leaveLimit) && !slices.Contains(r.etcd, n) {
			r.t.Errorf("%s was still there %v after SIGTERM", n.Name, leaveLimit)
		}
		defer n.Start()
	default:
		n.End(syscall.SIGKILL, time.Minute)
		defer n.Start()
	}
	time.Sleep(f.lasts)
}

// interrupt kills the nodes that no other fault has, and starts them again after an action.
func (r *run) interrupt(nodes []*node, meanwhile func()) {
	r.note("interrupting %s", names(nodes))
	for _, n := range nodes {
		if n.harmed.CompareAndSwap(false, true) {
			n.End(syscall.SIGKILL, time.Minute)
			defer n.harmed.Store(false)
			defer n.Start()
		}
	}
	meanwhile()
}

func names(nodes []*node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.Name)
	}
	return strings.Join(all, ", ")
}

// expectExits lets coordinators exit with a message, and starts them again. One that is
// started after over has been called has no such excuse.
func (r *run) expectExits(message string, exited func()) (over func()) {
	var end atomic.Pointer[time.Time]
	for _, n := range r.coordinators {
		n.Supervise(func(started time.Time, lastWords string) bool {
			if end := end.Load(); end != nil && started.After(*end) || !strings.Contains(lastWords, message) {
				return false
			}
			exited()
			return true
		})
	}
	return func() {
		now := time.Now()
		end.Store(&now)
	}
}
