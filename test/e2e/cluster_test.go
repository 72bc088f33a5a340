//go:build e2e && linux

package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// cluster is the manifests of a kustomization, running.
type cluster struct {
	*node
	geospec                     image
	certs                       string
	etcd, coordinators, workers []*pod
	client                      *pod // the example Job's, which is started for each command
}

func (c *cluster) servers() []*pod { return slices.Concat(c.etcd, c.coordinators, c.workers) }

// newCluster starts no pod.
func newCluster(t *testing.T, folder string) *cluster {
	t.Helper()
	c := &cluster{geospec: unpackImage(t), certs: t.TempDir()}
	m := slices.Concat(render(t, folder), render(t, deploy+"/example"), c.geospec.certs(t, c.certs))
	c.node = newNode(t, newNetwork(t), m, c.geospec, etcdImage(t))
	c.etcd, c.coordinators, c.workers = c.named("geospec-etcd"), c.named("geospec-coordinator"), c.named("geospec-worker")
	c.client = c.named("geospec-example")[0]
	return c
}

func (c *cluster) startServers(t *testing.T) {
	t.Helper()
	for _, p := range slices.Backward(c.servers()) { // nothing may depend on etcd being first
		c.start(t, p)
	}
	for _, p := range c.servers() {
		p.awaitProbes(t, c.client.host)
	}
}

// geospecOK runs a command in the client's pod, and returns what it prints.
func (c *cluster) geospecOK(t *testing.T, args ...string) []byte {
	t.Helper()
	p := c.start(t, c.client.variant(args...))
	if status := p.wait(t); status != 0 {
		t.Fatalf("%q ended with status %d", args, status)
	}
	return []byte(p.read("stdout"))
}

func (c *cluster) listWorkers(t *testing.T, args ...string) []*geospecv1.Worker {
	t.Helper()
	var list geospecv1.ListWorkersResponse
	must(t, protojson.Unmarshal(c.geospecOK(t, append([]string{"workers", "--json"}, args...)...), &list))
	return list.GetWorkers()
}

// sameAsLocal runs a job on every worker and in one process, and compares the results
// and the bytes of an array.
func (c *cluster) sameAsLocal(t *testing.T, array string, args ...string) {
	t.Helper()
	folder := filepath.Base(t.Name())
	localDir, remoteDir := t.TempDir(), filepath.Join(c.volume(t, c.client, "tmp"), folder)
	var local, remote map[string]any
	must(t, json.Unmarshal(c.geospecOK(t, slices.Concat(args, []string{"--out=/tmp/" + folder, fmt.Sprint("--min-workers=", len(c.workers))})...), &remote))
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "--request-id") })
	must(t, json.Unmarshal(output(t, c.geospec.binary(), slices.Concat(args, []string{"--server=", "--out=" + localDir})...), &local))
	if run, _ := remote["run"].(map[string]any); run["workers"] != float64(len(c.workers)) {
		t.Errorf("the job did not use all %d workers: %v", len(c.workers), run)
	}
	for _, result := range []map[string]any{local, remote} {
		delete(result, "run")
		delete(result, "timings")
	}
	if !reflect.DeepEqual(local, remote) {
		t.Errorf("the results differ:\n%v\n%v", local, remote)
	}
	if !bytes.Equal(ok(os.ReadFile(filepath.Join(localDir, array)))(t), ok(os.ReadFile(filepath.Join(remoteDir, array)))(t)) {
		t.Errorf("%s differs", array)
	}
}

func TestTheManifestsFormACluster(t *testing.T) {
	c := newCluster(t, deploy+"/base")
	c.startServers(t)
	t.Run("workers", c.checkWorkers)
	t.Run("example", c.checkExample)
	t.Run("metrics", c.checkMetrics)
	t.Run("servers refuse", c.checkServersRefuse)
	t.Run("clients refuse a false coordinator", c.checkFalseCoordinator)
	t.Run("standbys refuse a false leader", c.checkFalseLeader)
	t.Run("coordinators refuse a false worker", c.checkFalseWorker)
	t.Run("workers refuse a false peer", c.checkFalsePeer)
	t.Run("both refuse a false etcd", c.checkFalseEtcd)
	t.Run("plain text", c.checkPlainText)
	t.Run("renewal", c.checkRenewal)
	t.Run("sdp", func(t *testing.T) {
		c.sameAsLocal(t, "labels.npy", strings.Fields("maxcut --model sphere --n 1024 --d 8 --degree 10 --gap 1e-3 --json")...)
	})
	t.Run("bench scaling", c.checkScaling)
	t.Run("termination", c.checkTermination)
	t.Run("logs", c.checkLogs)
}

// startExample makes the same request as sameAsLocal does with the example's arguments.
func (c *cluster) startExample(t *testing.T) *pod {
	t.Helper()
	return c.start(t, c.client.variant(append(slices.Clone(c.client.spec.Containers[0].Args), fmt.Sprint("--min-workers=", len(c.workers)))...))
}

// checkExample evicts the example's first pod, and lets a second one finish its job.
func (c *cluster) checkExample(t *testing.T) {
	first := c.startExample(t)
	eventually(t, "the first pod's job", func() error {
		if log := first.read("stderr"); !strings.Contains(log, "job ") {
			return fmt.Errorf("its log is %q", log)
		}
		return nil
	})
	must(t, first.Process.Signal(syscall.SIGTERM))
	first.wait(t)
	c.sameAsLocal(t, "embedding.npy", c.client.spec.Containers[0].Args...)
	var list geospecv1.ListJobsResponse
	if must(t, protojson.Unmarshal(c.geospecOK(t, "jobs", "list", "--json"), &list)); len(list.GetJobs()) != 1 {
		t.Errorf("the two pods made the jobs %v", list.GetJobs())
	}
}

// checkWorkers asks each coordinator, of which one is a standby.
func (c *cluster) checkWorkers(t *testing.T) {
	for _, coordinator := range c.coordinators {
		listed := c.listWorkers(t, "--server="+coordinator.address("grpc"))
		for _, p := range c.workers {
			limit := ok(humanize.ParseBytes(p.spec.Containers[0].Resources.Limits.Memory))(t)
			if !slices.ContainsFunc(listed, func(w *geospecv1.Worker) bool {
				return w.GetAddress() == p.address("grpc") && w.GetMemoryBytes() > 0 && w.GetMemoryBytes() <= limit
			}) {
				t.Errorf("%s does not list %s with at most its container's memory: %v", coordinator.name, p.name, listed)
			}
		}
	}
}

func (c *cluster) checkMetrics(t *testing.T) {
	for metric, pods := range map[string][]*pod{
		"etcd_server_has_leader 1": c.etcd, "geospec_workers_wanted": c.coordinators, "process_resident_memory_bytes": c.workers,
	} {
		var pages string
		for _, p := range pods {
			pages += ok(get(c.client.host, "http://"+p.address("admin")+"/metrics", nil))(t)
			if _, err := get(c.client.host, "http://"+p.address("admin")+"/debug/pprof/", nil); err == nil {
				t.Errorf("%s serves profiles unasked", p.name)
			}
		}
		if !strings.Contains(pages, "\n"+metric) {
			t.Errorf("no pod of %s has the metric %s", pods[0].workload.Metadata.Name, metric)
		}
	}
	for _, p := range c.workers { // each has worked on the example
		page := ok(get(c.client.host, "http://"+p.address("admin")+"/metrics", nil))(t)
		for _, pattern := range []string{
			`jobs \d`, `promised_bytes \d`, `pairs_tested_total [1-9]`,
			`exchange_bytes_total{direction="sent"} [1-9]`, `exchange_bytes_total{direction="received"} [1-9]`,
			`seconds_total{activity="computing"} [0.]*[1-9]`, `seconds_total{activity="sending"} [0.]*[1-9]`,
			`seconds_total{activity="waiting"} [0.]*[1-9]`,
		} {
			if !regexp.MustCompile("\ngeospec_worker_" + pattern).MatchString(page) {
				t.Errorf("%s has no metric like geospec_worker_%s", p.name, pattern)
			}
		}
	}
}

func (c *cluster) checkScaling(t *testing.T) {
	report := string(c.geospecOK(t, strings.Fields("bench scaling --max-workers 2 --n 4000 --d 8 --degree 20 --repeats 1")...))
	for _, want := range []string{"Strong scaling, measured", "\n| 2 ", "Predictions, not measurements"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

// checkRenewal updates the secrets under the running pods.
func (c *cluster) checkRenewal(t *testing.T) {
	c.manifests = slices.Concat(c.geospec.certs(t, c.certs), c.manifests) // the first of a name counts
	config := identitytest.Presenting(t, c.files(t, identity.Coordinator))
	config.NextProtos = []string{"h2"}
	for _, p := range c.servers() {
		served := func() []byte {
			conn := tls.Client(ok(p.host.Dial(t.Context(), p.address(p.spec.Containers[0].Ports[0].Name)))(t), config)
			defer conn.Close()
			must(t, conn.HandshakeContext(t.Context()))
			return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: conn.ConnectionState().PeerCertificates[0].Raw})
		}
		before := served()
		renewed := ok(identity.ReadFiles(c.volume(t, p, "tls")))(t).Certificate
		if bytes.Equal(before, renewed) || !bytes.Equal(served(), renewed) {
			t.Errorf("%s did not change to its renewed certificate", p.name)
		}
	}
}

// checkTermination rolls on by two pods of each kind, one at a time as a disruption budget
// allows. The second job has a quorum only if the first member came back from its volume.
func (c *cluster) checkTermination(t *testing.T) {
	c.runWithout(t, 0)
	for _, p := range []*pod{c.etcd[0], c.coordinators[0], c.workers[0]} {
		c.start(t, p.variant(p.spec.Containers[0].Args...)).awaitProbes(t, c.client.host)
	}
	c.runWithout(t, 1)
	c.replaceMember(t, c.etcd[1])
}

// replaceMember follows docs/kubernetes.md for a stopped etcd member that has lost its volume.
func (c *cluster) replaceMember(t *testing.T, p *pod) {
	t.Helper()
	must(t, os.RemoveAll(c.volume(t, p, "data")))
	api := etcdserverpb.NewClusterClient(c.connect(t, c.etcd[0].address("client"), identity.Etcd))
	members := ok(api.MemberList(t.Context(), &etcdserverpb.MemberListRequest{}))(t).GetMembers()
	lost := members[slices.IndexFunc(members, func(m *etcdserverpb.Member) bool { return m.GetName() == p.name })]
	// etcd refuses both until the others have been connected for a few seconds.
	eventually(t, "the member's removal", func() error {
		_, err := api.MemberRemove(t.Context(), &etcdserverpb.MemberRemoveRequest{ID: lost.GetID()})
		return err
	})
	eventually(t, "the member's addition", func() error {
		_, err := api.MemberAdd(t.Context(), &etcdserverpb.MemberAddRequest{PeerURLs: lost.GetPeerURLs()})
		return err
	})
	c.manifests = append(c.manifests, object{
		Kind: "ConfigMap", Metadata: metadata{Name: "geospec-etcd"}, Data: map[string]string{"ETCD_INITIAL_CLUSTER_STATE": "existing"},
	})
	c.start(t, p.variant(p.spec.Containers[0].Args...)).awaitProbes(t, c.client.host)
}

// runWithout terminates pod i, which is 0 or 1, of each kind, and runs a job on the rest.
func (c *cluster) runWithout(t *testing.T, i int) {
	t.Helper()
	for _, p := range []*pod{c.workers[i], c.coordinators[i], c.etcd[i]} {
		must(t, p.Process.Signal(syscall.SIGTERM))
		if status := p.wait(t); status != 0 && p != c.etcd[i] { // etcd raises the signal again
			t.Errorf("%s ended with status %d", p.name, status)
		}
	}
	eventually(t, "the survivors to serve", func() error {
		_, err := c.call(t, c.coordinators[1-i].address("grpc"), listWorkers, c.files(t, identity.Client))
		return err
	})
	var result geospecv1.Result
	must(t, protojson.Unmarshal(c.geospecOK(t, strings.Fields("generate --model sphere --n 8000 --d 8 --degree 20 --min-workers 3 --json")...), &result))
	if got := int(result.GetRun().GetWorkers()); got != len(c.workers)-1 {
		t.Errorf("a job ran on %d workers", got)
	}
}

func (c *cluster) checkLogs(t *testing.T) {
	for _, p := range slices.Concat(c.coordinators, c.workers) {
		log := p.read("stdout") + p.read("stderr")
		if slices.Contains(c.workers, p) && !strings.Contains(log, `"job":"`) {
			t.Errorf("%s logged no job's id", p.name)
		}
		for line := range strings.SplitSeq(strings.TrimSpace(log), "\n") {
			if !json.Valid([]byte(line)) {
				t.Errorf("%s logged what is not JSON: %q", p.name, line)
			}
		}
		for _, secret := range c.ofKind("Secret") {
			if key := strings.Split(string(c.secret(t, secret.Metadata.Name)["tls.key"]), "\n")[2]; strings.Contains(log, key) {
				t.Errorf("%s logged the key of %s", p.name, secret.Metadata.Name)
			}
		}
	}
}
