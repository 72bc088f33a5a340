//go:build e2e && linux

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/pkg/graph"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// These tests point the image's binary at false servers. The running cluster is the control.

// impostors starts a server of nothing for each way of not having a role. It returns their
// addresses, by what a caller must say of each.
func (c *cluster) impostors(t *testing.T, role identity.Role) map[string]string {
	t.Helper()
	serve := func(options ...grpc.ServerOption) string {
		listener, server := ok(c.client.host.Listen())(t), grpc.NewServer(options...)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		return listener.Addr().String()
	}
	under := func(files identity.Files) string {
		return serve(grpc.Creds(credentials.NewTLS(identitytest.Presenting(t, files))))
	}
	faulty := c.faulty(t, role)
	all := map[string]string{
		"does not look like a TLS handshake": serve(),
		"signed by unknown authority":        under(faulty["unknown certificate authority"]),
		"has expired":                        under(faulty["expired certificate"]),
	}
	for _, other := range identity.Roles() {
		if other != role {
			all[fmt.Sprintf("it has the role %s, not %s", other, role)] = under(c.files(t, other))
		}
	}
	return all
}

func (c *cluster) files(t *testing.T, role identity.Role) identity.Files {
	t.Helper()
	return ok(identity.ReadFiles(c.certs + "/" + string(role)))(t)
}

// connect returns a connection in a role, which lasts as long as the test.
func (c *cluster) connect(t *testing.T, address string, role identity.Role) *grpc.ClientConn {
	t.Helper()
	conn := c.dial(t, address, c.files(t, role))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (c *cluster) keys(t *testing.T) clientv3.KV {
	t.Helper()
	return clientv3.NewKVFromKVClient(etcdserverpb.NewKVClient(c.connect(t, c.etcd[0].address("client"), identity.Coordinator)), nil)
}

// awaitLine waits for one of the pods to log a line that has all the phrases.
func awaitLine(t *testing.T, pods []*pod, phrases ...string) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s to say %q", pods[0].workload.Metadata.Name, phrases), func() error {
		var logs string
		for _, p := range pods {
			logs += p.read("stderr")
		}
		for line := range strings.Lines(logs) {
			if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(line, phrase) }) {
				return nil
			}
		}
		return errors.New(logs)
	})
}

func (c *cluster) checkFalseCoordinator(t *testing.T) {
	for want, address := range c.impostors(t, identity.Coordinator) {
		p := c.start(t, c.client.variant("workers", "--server="+address))
		if status := p.wait(t); status == 0 || !strings.Contains(p.read("stderr"), want) {
			t.Errorf("got status %d, want a failure with %q", status, want)
		}
	}
}

func (c *cluster) checkFalseEtcd(t *testing.T) {
	for want, address := range c.impostors(t, identity.Etcd) {
		for _, p := range []*pod{c.coordinators[0], c.workers[0]} {
			args := append(slices.Clone(p.spec.Containers[0].Args), "--listen=:0", "--admin=")
			args[slices.Index(args, "--etcd=$(ETCD)")] = "--etcd=https://" + address
			caller := c.start(t, p.variant(args...))
			awaitLine(t, []*pod{caller}, want)
			must(t, caller.Process.Kill())
		}
	}
}

// checkFalseLeader changes the leader's address in etcd, and then puts it back.
func (c *cluster) checkFalseLeader(t *testing.T) {
	keys := c.keys(t)
	leader := ok(keys.Get(t.Context(), "/geospec/leader/", clientv3.WithFirstCreate()...))(t).Kvs[0]
	move := func(address string) {
		ok(keys.Put(t.Context(), string(leader.Key), address, clientv3.WithIgnoreLease()))(t)
	}
	for want, address := range c.impostors(t, identity.Coordinator) {
		move(address)
		awaitLine(t, c.coordinators, "the leader is out of reach", address, want)
	}
	move(string(leader.Value))
	for _, p := range c.coordinators {
		p.awaitProbes(t, c.client.host)
	}
}

// checkFalseWorker lists impostors in etcd, as copies of a true worker. A job that asks for
// every worker must leave each of them out, and finish on the rest.
func (c *cluster) checkFalseWorker(t *testing.T) {
	const prefix = "/geospec/workers/"
	keys, impostors, listed := c.keys(t), c.impostors(t, identity.Worker), c.listWorkers(t)[0]
	for _, address := range impostors {
		listed.Id, listed.Address = "false"+rand.Text(), address
		ok(keys.Put(t.Context(), prefix+listed.GetId(), string(ok(proto.Marshal(listed))(t))))(t)
	}
	defer func() { ok(keys.Delete(t.Context(), prefix+"false", clientv3.WithPrefix()))(t) }()
	eventually(t, "the impostors to be listed", func() error {
		if got := c.listWorkers(t); len(got) != len(c.workers)+len(impostors) {
			return fmt.Errorf("got %v", got)
		}
		return nil
	})

	var result geospecv1.Result
	must(t, protojson.Unmarshal(c.geospecOK(t, strings.Fields("generate --model sphere --n 20000 --d 8 --degree 20 --json")...), &result))
	if got := int(result.GetRun().GetWorkers()); got != len(c.workers) {
		t.Errorf("the job ran on %d workers", got)
	}
	for want := range impostors {
		awaitLine(t, c.coordinators, "leaving a worker out", want)
	}
}

// checkFalsePeer plays the coordinator, since a true one gives a worker no false peer.
func (c *cluster) checkFalsePeer(t *testing.T) {
	var spec geospecv1.JobSpec
	must(t, protojson.Unmarshal([]byte(`{"model": {"kind": "sphere", "n": 1024, "d": 8, "degree": 10}, "generate": {}}`), &spec))
	plan, listed := ok(job.Resolve(t.Context(), &spec, nil))(t), c.listWorkers(t)
	self := listed[slices.IndexFunc(listed, func(w *geospecv1.Worker) bool { return w.GetAddress() == c.workers[0].address("grpc") })]
	api := workerv1.NewWorkerServiceClient(c.connect(t, self.GetAddress(), identity.Coordinator))
	owners := make([]uint32, graph.ShardCount(plan.Rows))
	owners[len(owners)-1] = 1
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	defer cancel()

	for want, address := range c.impostors(t, identity.Worker) {
		attempt, session := &workerv1.Attempt{Job: strings.ToLower(rand.Text()), Epoch: 1}, ok(api.Session(ctx))(t)
		ask := func(request *workerv1.SessionRequest) error {
			must(t, session.Send(request))
			_, err := session.Recv()
			return err
		}
		must(t, ask(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Open{Open: &workerv1.Open{Attempt: attempt, Spec: plan.Spec}}}))
		must(t, ask(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Place{Place: &workerv1.Place{
			Owners: owners, Threads: 1, Peers: []*workerv1.Peer{{Id: self.GetId(), Address: self.GetAddress()}, {Id: "false", Address: address}},
		}}}))
		err := ask(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Load{Load: &workerv1.Load{FirstWorkers: 2}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		ok(api.Release(ctx, &workerv1.ReleaseRequest{Attempt: attempt}))(t)
	}
}
