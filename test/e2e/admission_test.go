//go:build e2e && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// podOf returns the pod that a workload's controller would ask for.
func podOf(t *testing.T, workload object) []byte {
	t.Helper()
	var raw struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}
	must(t, yaml.Unmarshal(workload.text, &raw))
	spec := raw.Spec.Template.Spec
	for _, claim := range workload.Spec.VolumeClaimTemplates {
		volumes, _ := spec["volumes"].([]any)
		spec["volumes"] = append(volumes, map[string]any{
			"name": claim.Metadata.Name, "persistentVolumeClaim": map[string]any{"claimName": claim.Metadata.Name + "-0"},
		})
	}
	return ok(json.Marshal(map[string]any{
		"apiVersion": "v1", "kind": "Pod", "spec": spec,
		"metadata": map[string]any{"name": workload.Metadata.Name, "namespace": "geospec", "labels": workload.Spec.Template.Metadata.Labels},
	}))(t)
}

// site writes a kustomization that docs/kubernetes.md has an operator write, with each
// old text replaced by the new one that follows it.
func site(t *testing.T, name string, edits ...string) string {
	t.Helper()
	_, text, _ := strings.Cut(string(ok(os.ReadFile("../../docs/kubernetes.md"))(t)), "```yaml\n# deploy/k8s/"+name+"/kustomization.yaml\n")
	text, _, _ = strings.Cut(text, "```")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(deploy)))
	must(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name, "kustomization.yaml"), []byte(strings.NewReplacer(edits...).Replace(text)), 0o600))
	return filepath.Join(dir, name)
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// chooseAClass starts what the API server says about a claim whose class has not been set.
const chooseAClass = `spec.storageClassName: Invalid value: "CHOOSE A CLASS THAT OFFERS ReadWriteMany`

func TestTheAPIServerAcceptsEveryOverlay(t *testing.T) {
	plane, base := startControlPlane(t), render(t, deploy+"/base")
	must(t, plane.apply(base.ofKind("Namespace", "ServiceAccount").text(), "--server-side"))
	ok(plane.kubectl(nil, "create", "serviceaccount", "default"))(t) // a controller's work

	overlays := ok(filepath.Glob(deploy + "/overlays/*"))(t)
	if len(overlays) == 0 {
		t.Fatal("found no overlays")
	}
	for _, folder := range append(overlays, deploy+"/base", deploy+"/example", site(t, "site", "YOUR CLASS", "files"), site(t, "bucket")) {
		name := filepath.Base(folder)
		t.Run(name, func(t *testing.T) {
			rendered := render(t, folder)
			if slices.Contains([]string{"base", "large", "preemptible"}, name) {
				wantRefusal(t, plane.try(rendered.text()), chooseAClass)
				rendered = render(t, site(t, "site", "YOUR CLASS", "files", "../base", strings.Replace(folder, deploy, "..", 1)))
			}
			must(t, plane.try(rendered.text()))
			if len(rendered.workloads()) == 0 {
				t.Error("it has no pods")
			}
			for _, workload := range rendered.workloads() {
				must(t, plane.try(podOf(t, workload)))
			}
		})
	}
	t.Run("secrets", func(t *testing.T) {
		must(t, plane.try(unpackImage(t).certs(t, t.TempDir()).text()))
	})

	worker := base.find(t, "Deployment", "geospec-worker")
	for want, input := range map[string][]byte{
		`violates PodSecurity "restricted`: bytes.Replace(podOf(t, worker), []byte(`Escalation":false`), []byte(`Escalation":true`), 1),
		"replicaz":                         bytes.Replace(worker.text, []byte("replicas:"), []byte("replicaz:"), 1),
	} {
		wantRefusal(t, plane.try(input), want)
	}
}
