//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"testing"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// endpoint is a pod, or an address outside the cluster, as network policies see it.
type endpoint struct {
	namespace string
	labels    map[string]string
	outside   netip.Addr
}

func (o object) endpoint() endpoint {
	return endpoint{namespace: "geospec", labels: o.Spec.Template.Metadata.Labels}
}

func (o object) component() string {
	return o.Spec.Template.Metadata.Labels["app.kubernetes.io/component"]
}

// permits reads the policies as Kubernetes specifies them, for one direction of one pod.
func (m manifests) permits(direction string, pod, other endpoint, port int) bool {
	isolated := false
	for _, policy := range m.ofKind("NetworkPolicy") {
		if pod.namespace != "geospec" || !policy.Spec.PodSelector.matches(pod.labels) || !slices.Contains(policy.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, r := range map[string][]rule{"Ingress": policy.Spec.Ingress, "Egress": policy.Spec.Egress}[direction] {
			if r.covers(other, port) {
				return true
			}
		}
	}
	return !isolated
}

func (r rule) covers(other endpoint, port int) bool {
	if len(r.Ports) > 0 && !slices.Contains(r.Ports, struct{ Port int }{port}) {
		return false
	}
	peers := slices.Concat(r.From, r.To)
	for _, peer := range peers {
		if peer.IPBlock != nil && peer.IPBlock.CIDR.Contains(other.outside) {
			return true
		} else if peer.IPBlock != nil || other.outside.IsValid() {
			continue
		}
		inNamespace := other.namespace == "geospec"
		if peer.NamespaceSelector != nil {
			inNamespace = peer.NamespaceSelector.matches(map[string]string{"kubernetes.io/metadata.name": other.namespace})
		}
		if inNamespace && (peer.PodSelector == nil || peer.PodSelector.matches(other.labels)) {
			return true
		}
	}
	return len(peers) == 0
}

func TestThePoliciesAllowJustTheClustersLinks(t *testing.T) {
	m := slices.Concat(render(t, deploy+"/base"), render(t, deploy+"/example"))
	callers := map[string]endpoint{"prometheus": {namespace: "monitoring"}, "stranger": {namespace: "geospec"}}
	for _, workload := range m.workloads() {
		callers[workload.component()] = workload.endpoint()
	}
	var got []string
	for name, from := range callers {
		if !m.permits("Egress", from, endpoint{namespace: "kube-system"}, 53) {
			t.Errorf("%s cannot reach DNS", name)
		}
		for _, workload := range m.workloads() {
			to := workload.endpoint()
			for _, port := range workload.Spec.Template.Spec.Containers[0].Ports {
				if m.permits("Egress", from, to, port.ContainerPort) && m.permits("Ingress", to, from, port.ContainerPort) {
					got = append(got, fmt.Sprintf("%s > %s:%s", name, workload.component(), port.Name))
				}
			}
		}
	}
	slices.Sort(got)
	if want := []string{
		"client > coordinator:grpc",
		"coordinator > coordinator:grpc", "coordinator > etcd:client", "coordinator > worker:grpc",
		"etcd > etcd:peer",
		"prometheus > coordinator:admin", "prometheus > etcd:admin", "prometheus > worker:admin",
		"worker > etcd:client", "worker > worker:grpc",
	}; !slices.Equal(got, want) {
		t.Errorf("the open links are %q, want %q", got, want)
	}
}

// The addresses are only compared with the rules. Nothing connects to them.
func TestOnlyCoordinatorsAndWorkersReachTheBucketAndItsCredentials(t *testing.T) {
	example := render(t, deploy+"/example")
	base, s3 := slices.Concat(render(t, deploy+"/base"), example), slices.Concat(render(t, deploy+"/overlays/s3"), example)
	for _, workload := range s3.workloads() {
		name := workload.component()
		stores := name == "coordinator" || name == "worker"
		if account := workload.Spec.Template.Spec.ServiceAccountName; (account == "geospec") != stores {
			t.Errorf("%s has the service account %q", name, account)
		}
		if bytes.Contains(workload.text, []byte("geospec-s3")) != stores {
			t.Errorf("%s has the bucket's keys: %t", name, !stores)
		}
		for address, needed := range map[string]bool{
			"192.0.2.1:443": true, "[2001:db8::1]:443": true, // S3 and STS
			"169.254.170.23:80": true, "[fd00:ec2::23]:80": true, // the EKS Pod Identity agent
			"169.254.170.23:2703": false,                                                            // its probes
			"169.254.169.254:80":  false, "[fd00:ec2::254]:80": false, "169.254.169.252:988": false, // instance metadata
			"192.0.2.1:80": false,
		} {
			to := netip.MustParseAddrPort(address)
			open := func(m manifests) bool {
				return m.permits("Egress", workload.endpoint(), endpoint{outside: to.Addr()}, int(to.Port()))
			}
			if open(s3) != (stores && needed) || open(base) {
				t.Errorf("%s reaches %s: %t with s3, %t without", name, address, open(s3), open(base))
			}
		}
	}
}

func TestTheLargeOverlayHoldsTenMillionVertices(t *testing.T) {
	workers := render(t, deploy+"/overlays/large").find(t, "Deployment", "geospec-worker").Spec
	limits := workers.Template.Spec.Containers[0].Resources.Limits
	survivors := job.Capacity{
		Workers: workers.Replicas * 3 / 4, Threads: ok(strconv.Atoi(limits.CPU))(t),
		Bytes: ok(humanize.ParseBytes(limits.Memory))(t) / 10 * 9, // what a worker offers of its container
	}
	for _, task := range []string{"spectrum", "embed", "communities", "maxcut"} {
		var spec geospecv1.JobSpec
		model := `"kind": "sphere"`
		if task == "communities" {
			model = `"kind": "mixture", "mu": 1`
		}
		must(t, protojson.Unmarshal(fmt.Appendf(nil, `{"model": {%s, "n": 10000000, "d": 64, "degree": 200}, %q: {}}`, model, task), &spec))
		if err := ok(job.Resolve(t.Context(), &spec, nil))(t).Admit(survivors); err != nil {
			t.Errorf("%s: %v", task, err)
		}
	}
}
