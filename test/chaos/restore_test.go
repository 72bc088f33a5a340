//go:build chaos

package chaos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/geospec/geospec/test/rig"
)

const snapshotFile = "snapshot.db"

// takeSnapshot backs etcd up, from the first member that answers.
func takeSnapshot(p *player, s step) bool {
	must(p.t, rig.Await(p.ctx, func() error {
		s.pick++
		member := []string{"--endpoints", p.direct[s.pick%len(p.direct)], "--dial-timeout", "1s", "--command-timeout", "2s"}
		// After a read, the member has every write that was acknowledged.
		_, err := p.execute(p.etcdctl, append(member, "get", "/geospec/cluster")...)
		if err == nil {
			_, err = p.execute(p.etcdctl, append(member, "snapshot", "save", snapshotFile)...)
		}
		return err
	}))
	for _, c := range p.receipts {
		c.inSnapshot = true
	}
	return true
}

// replaceEtcd destroys etcd, and follows "Backup and restore" in docs/store.md, with the
// snapshot if there is one. A careless operator leaves out the first step.
func replaceEtcd(p *player, s step) bool {
	p.ongoing.Wait() // every node must be there to be stopped
	p.landed(p.mishap)
	stopped := slices.Concat(p.coordinators, p.workers)
	if p.mishap == etcdRestoredRunning || p.mishap == etcdLostRunning {
		stopped = nil
	}
	recovered := func() {}
	if p.mishap == etcdLostRunning {
		recovered = p.expectExits(`run "geospec store recover"`, func() {})
	}
	p.interrupt(stopped, func() {
		p.interrupt(p.etcd, p.replaceEtcdData)
		if stopped == nil {
			time.Sleep(s.lasts) // in which the cluster may meet the new etcd first
		}
		p.recoverStore()
		recovered()
	})

	for _, other := range p.players {
		if c := other.receipt; c != nil && c.fate == unfinished && !c.inSnapshot {
			other.explains = func(err error) bool { return isError(err, codes.NotFound, "no such job", c.id) }
		}
	}
	if c := p.extra; c != nil && c.fate == deleted && c.inSnapshot {
		p.deleteAgain(c)
	}
	return true
}

func (r *run) replaceEtcdData() {
	for i, n := range r.etcd {
		must(r.t, os.RemoveAll(filepath.Join(r.dir, n.Name)))
		if r.mishap == etcdRestored || r.mishap == etcdRestoredRunning {
			_, err := r.execute(r.etcdutl, append([]string{"snapshot", "restore", snapshotFile}, r.identities[i]...)...)
			must(r.t, err)
		}
	}
}

// recoverStore runs "store recover". A coordinator that runs on an empty etcd makes a new
// cluster of it, which the command refuses until that coordinator has exited.
func (r *run) recoverStore() {
	must(r.t, rig.Await(r.ctx, func() error {
		_, err := r.onStore("recover", true)
		if err != nil && (r.mishap != etcdLostRunning || !strings.Contains(err.Error(), "a running coordinator of a cluster with another store")) {
			r.t.Fatal(err)
		}
		return err
	}))
}

// deleteAgain deals with a job that the snapshot may have from before its deletion.
func (r *run) deleteAgain(c *receipt) {
	switch err := r.check(c); {
	case isError(err, codes.NotFound, "no such job"):
	case isError(err, codes.DataLoss, c.id):
		r.summary.explained(r.mishap)
		must(r.t, r.delete(c))
	default:
		r.t.Fatalf("the deleted job %v, after the restore: %v", c, err)
	}
}
