//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// volume is what a storage driver would make for a claim.
func volume(name, class, mode string) []byte {
	return fmt.Appendf(nil, `---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec:
  storageClassName: %q
  accessModes: [%s]
  capacity: {storage: 50Gi}
  csi: {driver: e2e, volumeHandle: %[1]s}
`, name, class, mode)
}

// defaultClass has only the volumes that a test gives it.
func defaultClass(name, binding string) []byte {
	return fmt.Appendf(nil, `---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: %s
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: %s
`, name, binding)
}

// smallNode has what docs/kubernetes.md says that the one-node overlay needs.
const smallNode = `---
apiVersion: v1
kind: Node
metadata:
  name: only
  labels: {kubernetes.io/hostname: only}
status:
  capacity: {cpu: "1", memory: 1664Mi, pods: "110"}
`

func TestOneSmallNodeWithBlockStorageTakesEveryPod(t *testing.T) {
	plane := startControlPlane(t)
	plane.startControllers(t)
	must(t, plane.apply(slices.Concat([]byte(smallNode), defaultClass("block", "WaitForFirstConsumer"),
		volume("a", "block", "ReadWriteOnce"), volume("b", "block", "ReadWriteOnce"))))
	ok(plane.kubectl(nil, "taint", "node", "only", "node.kubernetes.io/not-ready-"))(t)

	must(t, plane.apply(slices.Concat(render(t, deploy+"/overlays/one-node"), render(t, deploy+"/example")).text()))
	plane.await(t, "pods", "{.items[*].spec.nodeName}", strings.Repeat("only ", 5))
	plane.await(t, "pvc", "{.items[*].status.phase}", "Bound Bound")
	plane.await(t, "poddisruptionbudgets", "{.items[*].metadata.name}", "")

	// The example takes its request id from this label.
	uid := ok(plane.kubectl(nil, "get", "job/geospec-example", "--output=jsonpath={.metadata.uid}"))(t)
	plane.await(t, "pods", `{.items[*].metadata.labels.batch\.kubernetes\.io/controller-uid}`, uid)

	// An update needs room for a second coordinator.
	ok(plane.kubectl(nil, "rollout", "restart", "deployment/geospec-coordinator"))(t)
	plane.await(t, "pods", "{.items[*].spec.nodeName}", strings.Repeat("only ", 6))
}

// released returns the base as commit 43036ba had it, in the fields that an update could trip over.
func released(t *testing.T) []byte {
	t.Helper()
	text := regexp.MustCompile(`  storageClassName: '[^']*'\n`).ReplaceAll(render(t, deploy+"/base").text(), nil)
	return bytes.ReplaceAll(text, []byte("serviceAccountName: geospec-etcd"), []byte("serviceAccountName: geospec"))
}

func TestAnUpgradeKeepsABoundClaim(t *testing.T) {
	for name, class := range map[string]string{"default class": "files", "no class": ""} {
		t.Run(name, func(t *testing.T) {
			plane := startControlPlane(t)
			plane.startControllers(t)
			if class != "" {
				must(t, plane.apply(defaultClass(class, "Immediate")))
			}
			must(t, plane.apply(slices.Concat(volume("results", class, "ReadWriteMany"), released(t))))
			const claim, identity = "pvc/geospec-store", "{.metadata.uid} {.metadata.deletionTimestamp} {.spec.volumeName} {.status.phase}"
			plane.await(t, claim, "{.status.phase}", "Bound")
			before := ok(plane.kubectl(nil, "get", claim, "--output=jsonpath="+identity))(t)

			wantRefusal(t, plane.apply(render(t, deploy+"/base").text()), chooseAClass)
			plane.await(t, claim, identity, before)

			own := ok(plane.kubectl(nil, "get", claim, "--output=jsonpath={.spec.storageClassName}"))(t)
			must(t, plane.apply(render(t, site(t, "site", "YOUR CLASS", own)).text()))
			plane.await(t, claim, identity, before)
			plane.await(t, "statefulset/geospec-etcd", "{.spec.template.spec.serviceAccountName}", "geospec-etcd")
		})
	}
}
