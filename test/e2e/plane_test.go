//go:build e2e && linux

package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/identity/identitytest"
	"github.com/geospec/geospec/test/netns"
)

// controlPlane is a kube-apiserver and its etcd, on the loopback of a host of their own.
type controlPlane struct {
	host       *netns.Host
	dir        string
	kubeconfig string // the flag
}

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: e2e, cluster: {server: "https://127.0.0.1:6443", certificate-authority: apiserver.crt}}]
users: [{name: e2e, user: {token: %q}}]
contexts: [{name: e2e, context: {cluster: e2e, user: e2e, namespace: geospec}}]
current-context: e2e
`

func startControlPlane(t *testing.T) controlPlane {
	t.Helper()
	host, dir, token := ok(newNetwork(t).Add())(t), t.TempDir(), rand.Text()
	must(t, identitytest.Issue(t, identitytest.Authority(t), identity.Client, time.Hour).Write(dir)) // signs service accounts
	must(t, os.WriteFile(dir+"/tokens", []byte(token+",admin,1,system:masters\n"), 0o600))
	must(t, os.WriteFile(dir+"/kubeconfig", fmt.Appendf(nil, kubeconfig, token), 0o600))
	start(t, "the API server's etcd", host, exec.Command(etcdBinary, "--data-dir="+dir+"/etcd", "--unsafe-no-fsync"), nil)
	start(t, "kube-apiserver", host, exec.Command(apiserver,
		"--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1", "--advertise-address="+host.Address.String(),
		"--cert-dir="+dir, "--token-auth-file="+dir+"/tokens", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-account-issuer=e2e", "--service-account-key-file="+dir+"/tls.crt", "--service-account-signing-key-file="+dir+"/tls.key",
	), nil)
	c := controlPlane{host, dir, "--kubeconfig=" + dir + "/kubeconfig"}
	eventually(t, "the API server", func() error {
		time.Sleep(time.Second)
		_, err := c.kubectl(nil, "get", "--raw=/readyz")
		return err
	})
	return c
}

// startControllers adds what makes pods, binds claims and chooses nodes. With no kubelet, a
// pod gets no further than its node's name.
func (c controlPlane) startControllers(t *testing.T) {
	t.Helper()
	flags := []string{c.kubeconfig, "--leader-elect=false", "--secure-port=0"}
	start(t, "kube-scheduler", c.host, exec.Command(scheduler, flags...), nil)
	start(t, "kube-controller-manager", c.host, exec.Command(controllers, append(flags,
		"--controllers=deployment,replicaset,statefulset,job,serviceaccount,disruption,persistentvolume-binder,pvc-protection",
		"--flex-volume-plugin-dir="+c.dir+"/plugins")...), nil)
}

func (c controlPlane) kubectl(input []byte, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(kubectl, append(args, c.kubeconfig, "--cache-dir="+c.dir+"/cache")...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	if err := c.host.Do(cmd.Run); err != nil {
		return "", fmt.Errorf("kubectl %s: %w\n%s", args[0], err, &stderr)
	}
	return stdout.String(), nil
}

func (c controlPlane) apply(input []byte, flags ...string) error {
	_, err := c.kubectl(input, append([]string{"apply", "--validate=strict", "--filename=-"}, flags...)...)
	return err
}

// try puts objects through validation and admission, and stores nothing.
func (c controlPlane) try(input []byte) error {
	return c.apply(input, "--server-side", "--dry-run=server", "--warnings-as-errors")
}

// await waits until a JSONPath into a kind's list, or into KIND/NAME, gives the wanted text.
func (c controlPlane) await(t *testing.T, objects, path, want string) {
	t.Helper()
	eventually(t, objects, func() error {
		got, err := c.kubectl(nil, "get", objects, "--output=jsonpath="+path)
		if err != nil || strings.TrimSpace(got) == strings.TrimSpace(want) {
			return err
		}
		warnings, _ := c.kubectl(nil, "events", "--types=Warning")
		return fmt.Errorf("%s is %q, want %q\n%s", path, got, want, warnings)
	})
}
