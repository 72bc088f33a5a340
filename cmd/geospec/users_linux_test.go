package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const owner, stranger = 54321, 54322

// users returns a way to launch geospec as another user, or skips the test.
func users(t *testing.T) (as func(uid int) func(*process)) {
	t.Helper()
	dir := openFolder(t)
	if err := os.Chown(dir, owner, owner); err != nil {
		t.Skipf("acting as another user: %v", err)
	}
	program, err := exec.LookPath("geospec")
	check(t, err)
	run(t, "install", "-m", "755", program, dir)
	return func(uid int) func(*process) {
		return func(p *process) {
			check(t, os.Chown(p.tempDir, uid, uid))
			p.Path, p.Dir = filepath.Join(dir, "geospec"), dir
			p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
		}
	}
}

// openFolder returns one in which every user may write.
func openFolder(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "o") //nolint:usetesting // a test's own folder is private
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o777))
	return dir
}

func TestLoopbackServesOnlyItsOwner(t *testing.T) {
	as, data := users(t), openFolder(t)
	refusal := fmt.Sprintf("belongs to user %d, not to user %d: it serves only the user who started it, unless it is started with --all-users", owner, stranger)
	p, address := up(t, "--data "+data, as(owner))
	server := " --server " + address
	expectRun(t, "spectrum --graph "+ringFile(t)+server, 0, "on 1 worker", as(owner))
	expectRun(t, "jobs list"+server, 0, "spectrum") // as root
	expectRun(t, "jobs list"+server, 1, refusal, as(stranger))
	expectRun(t, "jobs watch 1"+server, 1, refusal, as(stranger))

	roles := " --listen 127.0.0.1:0 --log-format text --etcd " + p.await(t, "etcd  ") + " --store " + p.await(t, "store  ")
	role := func(args string) string {
		address, _, _ := strings.Cut(launch(t, args+roles, as(owner)).await(t, "address="), " ")
		return "workers --server " + address
	}
	standby := role("coordinator")
	expectRun(t, standby, 0, "127.0.0.1:", as(owner))
	expectRun(t, standby, 1, refusal, as(stranger))
	expectRun(t, role("coordinator --all-users"), 0, "127.0.0.1:", as(stranger))

	// A file is out of others' reach if a folder above it is.
	check(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		check(t, err)
		info, err := entry.Info()
		if check(t, err); path != data && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		} else if entry.IsDir() && path != data {
			return fs.SkipDir
		}
		return nil
	}))
}

func ringFile(t *testing.T) string {
	path := filepath.Join(openFolder(t), "ring.edges")
	check(t, os.WriteFile(path, []byte("0 1\n1 2\n2 3\n3 0\n"), 0o600))
	check(t, os.Chmod(path, 0o644))
	return path
}

func TestAWorkerServesOnlyItsOwnersCoordinator(t *testing.T) {
	as := users(t)
	p, address := up(t, "--workers 0", as(owner))
	// Only root can reach the owner's etcd and store too.
	roles := " --etcd " + p.await(t, "etcd  ") + " --store " + p.await(t, "store  ")
	launch(t, "worker"+roles)
	launch(t, quick+" --server "+address).await(t, "--all-users")
}

func TestProfilesAreOnlyForTheOwner(t *testing.T) {
	as := users(t)
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	for flag, want := range map[string]string{"": "--all-users", "--all-users": "goroutine profile"} {
		admin := launch(t, "up --listen 127.0.0.1:0 --admin 127.0.0.1:0 --pprof "+flag, as(owner)).admin(t)
		for path, want := range map[string]string{"/debug/pprof/goroutine?debug=1": want, "/metrics": "go_goroutines"} {
			curl := exec.CommandContext(t.Context(), "curl", "-qs", "--noproxy", "*", admin+path)
			curl.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: stranger}}
			if body, err := curl.Output(); err != nil || !strings.Contains(string(body), want) {
				t.Errorf("%s%s: got %v, %.200s", path, flag, err, body)
			}
		}
	}
}

func TestAJobsOwnClusterOpensNoPort(t *testing.T) {
	p := launch(t, endless+" --workers 2")
	p.await(t, "building the graph")
	var tables []byte
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile("/proc/net/" + name) // there may be no IPv6
		tables = append(tables, table...)
	}
	for _, pid := range append(p.workers(t), p.Process.Pid) {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, file := range files {
			target, _ := os.Readlink(file)
			if inode, ok := strings.CutPrefix(target, "socket:["); ok && strings.Contains(string(tables), " 0 "+strings.TrimSuffix(inode, "]")+" ") {
				t.Errorf("process %d has a TCP socket", pid)
			}
		}
	}
	folders, _ := filepath.Glob(p.tempDir + "/*")
	if info, err := os.Stat(folders[0]); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the scratch folder is %v, %v", info, err)
	}
}

func TestTheNextRunRemovesOnlyItsUsersDeadScratchFolders(t *testing.T) {
	shared := openFolder(t)
	folders := func() int {
		found, _ := filepath.Glob(shared + "/geospec-*")
		return len(found)
	}
	start := func(changes ...func(*process)) *process {
		p := launch(t, endless+" --workers 1 --threads 1", append(changes, withTempDir(shared))...)
		p.await(t, "building the graph")
		return p
	}
	check(t, os.Mkdir(shared+"/geospec-1", 0o700)) // not a cluster's
	live, _ := up(t, "", withTempDir(shared))
	start().killAll(t)
	if folders() != 3 {
		t.Fatalf("there are %d folders", folders())
	}
	expectRun(t, quick+" --workers 1", 0, "on 1 worker", withTempDir(shared))
	if folders() != 2 {
		t.Errorf("there are %d folders after the next run", folders())
	}
	live.stop(t)

	start(users(t)(stranger)).killAll(t)
	expectRun(t, quick+" --workers 1", 0, "on 1 worker", withTempDir(shared))
	if folders() != 2 {
		t.Errorf("there are %d folders after another user's run", folders())
	}
}
