//go:build chaos

package chaos

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/geospec/geospec/test/rig"
)

type programs struct{ geospec, etcdServer, etcdctl, etcdutl string }

func findPrograms(t *testing.T) programs {
	p := programs{geospec: rig.Build(t), etcdServer: rig.Program(t, "etcd", "chaos"), etcdctl: rig.Program(t, "etcdctl", "chaos")}
	p.etcdutl = filepath.Join(filepath.Dir(p.etcdServer), "etcdutl")
	if _, err := os.Stat(p.etcdutl); err != nil {
		p.etcdutl = p.etcdctl // which restores snapshots before release 3.5
	}
	return p
}

// prepare returns a command that runs in the cluster's folder. It gets none of the
// user's environment, which may name another server.
func (r *run) prepare(program string, args ...string) *exec.Cmd {
	r.note("running %s %s", filepath.Base(program), strings.Join(args, " "))
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Dir, cmd.Env = r.dir, []string{"HOME=" + r.dir, "TMPDIR=" + r.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// execute runs a command to its end, and returns its output even if it fails.
func (r *run) execute(program string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := r.prepare(program, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(program), strings.Join(args, " "), err, &complaint)
	}
	r.note("it gave %s, and the error %v", bytes.TrimSpace(output), err)
	return output, err
}

// onStore runs one of the commands of "geospec store".
func (r *run) onStore(command string, withEtcd bool) ([]byte, error) {
	args := []string{"store", command, "--json", "--store", mountPoint}
	if withEtcd {
		args = append(args, "--etcd", strings.Join(r.direct, ","))
	}
	return r.execute(r.geospec, args...)
}
