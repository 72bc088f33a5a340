package records

import (
	"context"
	"crypto/rand"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/internal/cluster/membership"
)

const (
	clusterKey = root + "cluster"

	// unclaimedKey exists from when a cluster gets its id until it has a store. A cluster
	// from before there was such a key therefore counts as having one.
	unclaimedKey = root + "unclaimed"
)

// Cluster returns the id that the first leader gave the cluster, and whether the
// cluster has claimed a store.
func (t *Table) Cluster(ctx context.Context) (id string, claimed bool, _ error) {
	response, err := t.readAsLeader(ctx, clientv3.OpGet(clusterKey), clientv3.OpGet(unclaimedKey))
	if err != nil {
		return "", false, err
	}
	if found := response.Responses[0].GetResponseRange().GetKvs(); len(found) > 0 {
		return string(found[0].Value), response.Responses[1].GetResponseRange().GetCount() == 0, nil
	}
	id = rand.Text()
	return id, false, t.write(ctx, clientv3.OpPut(clusterKey, id), clientv3.OpPut(unclaimedKey, ""))
}

// Claimed records that the cluster has a store. It never claims another.
func (t *Table) Claimed(ctx context.Context) error {
	return t.write(ctx, clientv3.OpDelete(unclaimedKey))
}

// Succeed makes an etcd that of the cluster with an id, and reports whether it now is. One
// that serves another cluster, as it has a job or a candidate for leader, is left alone.
func Succeed(ctx context.Context, client *clientv3.Client, id string) (bool, error) {
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		take := []clientv3.Op{clientv3.OpPut(clusterKey, id), clientv3.OpDelete(unclaimedKey)}
		idle := []clientv3.Cmp{absent(jobsPrefix).WithPrefix(), absent(leaderPrefix).WithPrefix()}
		return client.Txn(ctx).If(clientv3.Compare(clientv3.Value(clusterKey), "=", id)).Else(clientv3.OpTxn(idle, take, nil)).Commit()
	})
	if err != nil {
		return false, err
	}
	return response.Succeeded || response.Responses[0].GetResponseTxn().GetSucceeded(), nil
}

func absent(key string) clientv3.Cmp { return clientv3.Compare(clientv3.Version(key), "=", 0) }
