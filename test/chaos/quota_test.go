//go:build chaos

package chaos

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/test/rig"
)

const (
	smallQuota = 4 << 20
	junkPrefix = "/geospec/junk/" // the cluster's own prefix, or it would not compact
)

func saysEtcdIsFull(err error) bool {
	return isError(err, codes.ResourceExhausted, "etcd is full") || isError(err, codes.ResourceExhausted, "etcd is nearly full")
}

// exhaustEtcd fills etcd to its quota, uses the cluster, and deletes the junk. The rest is
// up to the coordinators, amid the faults that follow.
func exhaustEtcd(p *player, _ step) bool {
	brief, junk := p.extra.work, 0
	p.landed(fullEtcd)
	// A job may get in before the alarm is raised, or while a coordinator has lifted it on trial.
	for tries := 1; ; tries++ {
		junk = p.addJunk(junk)
		_, err := p.submitAside(brief, nil)
		if saysEtcdIsFull(err) {
			break
		} else if err != nil || tries == 3 {
			p.t.Fatalf("submitting to a full etcd, try %d: %v", tries, err)
		}
	}
	p.summary.explained(fullEtcd)
	_, listing := p.api.List(p.ctx)
	_, getting := p.api.Get(p.ctx, p.id)
	must(p.t, errors.Join(listing, getting, p.check(p.extra), p.delete(p.extra)))
	p.noteDeletion()

	_, err := membership.Call(p.ctx, func(ctx context.Context) (*clientv3.DeleteResponse, error) {
		return p.admin.Delete(ctx, junkPrefix, clientv3.WithPrefix())
	})
	must(p.t, err)
	p.note("the junk is deleted")
	p.remedy = func() {
		must(p.t, rig.Await(p.ctx, func() error {
			_, err := p.submitAside(brief, nil)
			if err != nil && !saysEtcdIsFull(err) {
				p.t.Fatal(err)
			}
			return err
		}))
	}
	return true
}

// addJunk writes keys from a number on until etcd refuses one, and returns that one's number.
func (r *run) addJunk(next int) int {
	for value := strings.Repeat("x", smallQuota/32); ; next++ {
		key := fmt.Sprint(junkPrefix, next)
		_, err := membership.Call(r.ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
			// A repeated put would fill etcd with history, which the coordinators can discard.
			return r.admin.Txn(ctx).If(clientv3.Compare(clientv3.Version(key), "=", 0)).Then(clientv3.OpPut(key, value)).Commit()
		})
		if errors.Is(err, rpctypes.ErrNoSpace) {
			r.note("etcd is full, with %d keys of junk", next)
			return next
		}
		must(r.t, err)
	}
}
