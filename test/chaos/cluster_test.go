//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/test/rig"
)

// node is a process of the cluster or, without one, the test itself as the client.
type node struct {
	*rig.Process
	address string      // that others are given
	harmed  atomic.Bool // a fault has stopped or frozen it
}

func (n *node) pid() int {
	if n.Process == nil {
		return os.Getpid()
	}
	return n.PID()
}

// cluster is three members of etcd, two coordinators and some workers.
type cluster struct {
	programs
	dir     string
	network *network
	api     *client.Client
	admin   *clientv3.Client // of etcd, past the relays

	etcd, coordinators, workers []*node
	spare                       *node // a worker that is started late
	user                        *node

	server string   // the coordinators' addresses
	direct []string // those of etcd's members, past the relays

	// identities has the flags that tell each member of etcd who it is, which a restore
	// must repeat.
	identities [][]string

	unfillable error // why the store has no file system of its own

	leader, etcdLeader atomic.Pointer[node] // as last seen
}

func startCluster(ctx context.Context, t *testing.T, programs programs, s schedule) *cluster {
	dir, address := rig.Folder(t), rig.Addresses(t)
	c := &cluster{programs: programs, dir: dir, network: newNetwork(t), user: &node{}}
	c.makeVolume(t, s.mishap == fullStore)
	// behind gives a node an address of its own, behind the one that others use.
	behind := func(front string, n *node) string {
		own := address()
		c.network.relay(front, own, n)
		return own
	}

	quota := 0 // the default
	if s.mishap == fullEtcd {
		quota = smallQuota
	}
	var peers, members, endpoints []string
	for i := range 3 {
		peers = append(peers, address())
		members = append(members, fmt.Sprintf("etcd%d=http://%s", i, peers[i]))
	}
	for i, peer := range peers {
		n, name := &node{address: address()}, fmt.Sprint("etcd", i)
		endpoints, c.direct = append(endpoints, n.address), append(c.direct, behind(n.address, n))
		c.identities = append(c.identities, []string{
			"--name", name, "--data-dir", name, "--initial-advertise-peer-urls", "http://" + peer,
			"--initial-cluster", strings.Join(members, ","), "--initial-cluster-token", filepath.Base(dir),
		})
		n.Process = rig.NewProcess(t, dir, name, append([]string{
			programs.etcdServer, "--logger", "zap", "--pre-vote", "--quota-backend-bytes", fmt.Sprint(quota),
			"--listen-peer-urls", "http://" + behind(peer, n),
			"--listen-client-urls", "http://" + c.direct[i], "--advertise-client-urls", "http://" + n.address,
		}, c.identities[i]...)...)
		c.etcd = append(c.etcd, n)
	}

	role := func(role string, i int, flags ...string) *node {
		n := &node{address: address()}
		n.Process = rig.NewProcess(t, dir, fmt.Sprint(role, i), append([]string{
			programs.geospec, role, "--etcd", strings.Join(endpoints, ","), "--store", mountPoint, "--lease", lease.String(),
			"--listen", behind(n.address, n), "--advertise", n.address, "--log-format", "text",
		}, flags...)...)
		return n
	}
	for i := range 2 {
		c.coordinators = append(c.coordinators, role("coordinator", i, "--checkpoint-every", s.checkpointEvery.String()))
	}
	for i := range s.workers + 1 {
		c.workers = append(c.workers, role("worker", i, "--threads", "1", "--memory", "1GB", "--group-size", fmt.Sprint(s.groupSize)))
	}
	c.workers, c.spare = c.workers[:s.workers], c.workers[s.workers]
	c.network.join(append(c.nodes(), c.spare, c.user)...)
	for _, n := range c.nodes() {
		n.Start()
	}

	var err error
	c.server = c.coordinators[0].address + "," + c.coordinators[1].address
	c.api, err = client.New(c.server)
	must(t, err)
	t.Cleanup(func() { must(t, c.api.Close()) })
	c.followLeaders(t, c.direct)
	must(t, c.awaitWhole(ctx))
	return c
}

func (c *cluster) nodes() []*node { return slices.Concat(c.etcd, c.coordinators, c.workers) }

// followLeaders keeps asking etcd who leads, past the relays, so that a fault need not.
func (c *cluster) followLeaders(t *testing.T, endpoints []string) {
	etcd, err := membership.Connect(endpoints, nil)
	must(t, err)
	c.admin = etcd
	var pollers sync.WaitGroup
	t.Cleanup(func() {
		pollers.Wait()
		_ = etcd.Close()
	})
	poll := func(ask func(context.Context)) {
		pollers.Go(func() {
			for membership.Pause(t.Context()) {
				ctx, done := context.WithTimeout(t.Context(), time.Second)
				ask(ctx)
				done()
			}
		})
	}
	poll(func(ctx context.Context) {
		if oldest, err := membership.Get(ctx, etcd, "/geospec/leader/", clientv3.WithFirstCreate()...); err == nil && len(oldest.Kvs) > 0 {
			for _, n := range c.coordinators {
				if n.address == string(oldest.Kvs[0].Value) {
					c.leader.Store(n)
				}
			}
		}
	})
	for i, endpoint := range endpoints {
		poll(func(ctx context.Context) {
			if status, err := etcd.Status(ctx, endpoint); err == nil && status.Leader == status.Header.GetMemberId() {
				c.etcdLeader.Store(c.etcd[i])
			}
		})
	}
}

// awaitWhole waits until there are leaders, and each worker is listed once.
func (c *cluster) awaitWhole(ctx context.Context) error {
	return rig.Await(ctx, func() error {
		listed, err := c.api.Workers(ctx)
		if err == nil && (len(listed) != len(c.workers) || c.leader.Load() == nil || c.etcdLeader.Load() == nil) {
			err = fmt.Errorf("%d of %d workers are listed, or a leader is unknown", len(listed), len(c.workers))
		}
		return err
	})
}
