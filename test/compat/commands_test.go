//go:build compat

package compat

import (
	"cmp"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

const (
	smallModel   = "--model sphere --n 600 --d 4 --degree 30"
	smallScaling = "--n 1200 --d 4 --degree 30 --repeats 1 --max-workers 2"
)

// additions has flags for the commands that would take minutes, or that lack one, by
// how the command starts. A later flag overrides an earlier one.
var additions = map[string]string{
	"geospec bench scaling --out":          smallScaling,
	"geospec bench scaling --server":       smallScaling,
	"geospec embed --model sphere --n 1e6": "--n 2000",
	"geospec certs --host":                 "--out certs",
}

// placeholders has a value for each that the docs use, and for each file of theirs.
var placeholders = strings.NewReplacer(
	"embed SOURCE --estimator refined", "embed "+smallModel+" --estimator refined", "SOURCE", "--graph network.edges",
	"theory MODEL", "theory "+smallModel, "MODEL", "sphere", "FOLDER", "folder",
	"--operator NAME", "--operator laplacian", "--estimator NAME", "--estimator refined", "--host NAME", "--host geospec.example",
	"--labels FILE", "--labels labels.csv", "FILE", "network.edges", "grid.edges", "network.edges",
	"matrix.mtx", "model/graph.mtx", "X.npy", "model/latent.npy", "~/", "", "/srv/", "",
	" K", " 20", " D", " 4", " N", " 2", " R", " 1", " T", " 0.9", "'state = RUNNING'", "state=RUNNING",
)

var (
	fenced   = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	line     = regexp.MustCompile(`(?m)^(?:geospec|go run ./cmd/geospec|export GEOSPEC_)[^#\n]*`)
	option   = regexp.MustCompile(` \[(--[\w-]+ ?)([^\]]*)\]`)
	isJob    = regexp.MustCompile(`^geospec (generate|spectrum|embed|communities|maxcut|sync) `)
	source   = regexp.MustCompile(`--(model|graph|vectors) `)
	endpoint = regexp.MustCompile(`( --listen | --server |GEOSPEC_SERVER=| --etcd )\S+`)

	// In running text, a command without a flag's value or an output is only a name.
	inline = regexp.MustCompile("`(geospec [^`>]*--[\\w-]+ [^`]+|geospec completion \\w+)[^`]*`")
)

// blocks returns a page's blocks of code in some languages.
func blocks(page string, languages ...string) (found []string) {
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		if slices.Contains(languages, block[1]) {
			found = append(found, block[2])
		}
	}
	return found
}

// commandsOf returns a page's commands, first those in its blocks.
func commandsOf(page string) (commands []string) {
	for _, block := range blocks(page, "sh", "") {
		for _, command := range line.FindAllString(strings.ReplaceAll(block, "\\\n", ""), -1) {
			commands = append(commands, expand(strings.Join(strings.Fields(strings.TrimPrefix(command, "go run ./cmd/")), " "))...)
		}
	}
	for _, span := range inline.FindAllStringSubmatch(page, -1) {
		commands = append(commands, span[1])
	}
	return commands
}

// expand turns a synopsis into a command for each subcommand, and each value of each option.
func expand(synopsis string) (commands []string) {
	if subcommands, ok := strings.CutPrefix(synopsis, "geospec jobs "); ok && strings.Contains(synopsis, " | ") {
		for subcommand := range strings.SplitSeq(subcommands, " | ") {
			commands = append(commands, expand("geospec jobs "+subcommand)...)
		}
		return commands
	}
	commands = []string{option.ReplaceAllString(synopsis, "")}
	for _, found := range option.FindAllStringSubmatch(synopsis, -1) {
		for value := range strings.SplitSeq(found[2], "|") {
			commands = append(commands, commands[0]+" "+found[1]+value)
		}
	}
	return commands
}

// reader follows a page. Each address in it becomes that of a server of the test's own.
type reader struct {
	*user
	coordinator, etcd string // the last to be started
	paper             string // the folder of every page's reproduce, so that only the first has work
}

func (r *reader) follow(command string) {
	command = placeholders.Replace(command)
	for start, flags := range additions {
		if strings.HasPrefix(command, start) {
			command += " " + flags
		}
	}
	if strings.HasPrefix(command, "geospec reproduce") {
		command += " --out " + r.paper
	}
	if isJob.MatchString(command) && !source.MatchString(command) {
		command += " --graph network.edges"
	}
	if isJob.MatchString(command) && strings.Contains(command, "--out-format") {
		command += " --out converted --force"
	}
	if strings.Contains(command, " ID") {
		id := strings.TrimSpace(r.run("geospec generate %s --detach", smallModel))
		r.run("geospec jobs watch %s", id)
		command = strings.Replace(command, "ID", id, 1)
	}
	command = endpoint.ReplaceAllStringFunc(command, r.readdress)
	r.Log(command)
	switch args := strings.Fields(command); {
	case args[0] == "export":
		r.env = append(r.env, args[1:]...)
	case args[1] == "up":
		r.coordinator = r.up(command).address
	case args[1] == "coordinator":
		r.coordinator = r.start(command).address
	case args[1] == "worker":
		r.awaitWorker(r.start(command).address)
	default:
		r.exec(args...)
	}
}

func (r *reader) readdress(setting string) string {
	name := endpoint.FindStringSubmatch(setting)[1]
	switch name {
	case " --listen ":
		return "" // a server is given a free address
	case " --etcd ":
		if r.etcd == "" {
			r.etcd = r.startEtcd()
		}
		return name + r.etcd
	}
	if r.coordinator == "" { // the page takes a cluster for granted
		r.coordinator = r.secureCluster()
	}
	return name + r.coordinator
}

// secureCluster starts one with the certificates in certs, and returns its address.
func (u *user) secureCluster() string {
	u.run("geospec certs --out certs")
	return u.up("geospec up --workers 2 --tls certs/coordinator").address
}

func (r *reader) awaitWorker(address string) {
	r.await(func() error {
		listed, err := exec.CommandContext(r.Context(), current, "workers", "--server", r.coordinator, "--tls", filepath.Join(r.dir, "certs/client")).CombinedOutput()
		if !strings.Contains(string(listed), address) {
			return cmp.Or(err, fmt.Errorf("the workers are %s", listed))
		}
		return nil
	})
}

// startEtcd runs one with the certificates in certs, and returns its endpoint.
func (r *reader) startEtcd() string {
	certs, listen := filepath.Join(r.dir, "certs", "etcd"), url.URL{Scheme: "https", Host: r.address()}
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync = filepath.Join(r.dir, "etcd"), true
	config.ListenClientUrls, config.AdvertiseClientUrls, config.ListenPeerUrls = []url.URL{listen}, []url.URL{listen}, nil
	config.EnableGRPCGateway, config.ZapLoggerBuilder = false, embed.NewZapLoggerBuilder(zap.NewNop())
	config.ClientTLSInfo = transport.TLSInfo{
		CertFile: filepath.Join(certs, "tls.crt"), KeyFile: filepath.Join(certs, "tls.key"),
		TrustedCAFile: filepath.Join(certs, "ca.crt"), ClientCertAuth: true,
	}
	etcd, err := embed.StartEtcd(config)
	r.check(err)
	r.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	return listen.String()
}

func TestTheReleasedCommands(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(*releasedTree, "docs", "*.md")) // the pattern is valid
	if len(pages) == 0 {
		t.Fatal("the release has no docs")
	}
	paper := t.TempDir()
	for _, page := range append(pages, filepath.Join(*releasedTree, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			r := &reader{user: newUser(t), paper: paper}
			r.run("geospec generate %s --out model", smallModel)
			for _, command := range commandsOf(r.read(page)) {
				r.follow(command)
			}
		})
	}
}

// The command's own test of the walk-through reads the page two folders above it.
func TestTheReleasedWalkThroughOfTheAPI(t *testing.T) {
	const test = "TestTheWalkThroughOfTheAPI"
	u := newUser(t)
	inRelease := fmt.Sprintf("env -C '%s'", filepath.Join(*releasedTree, "cmd", "geospec"))
	if out := u.exec("go", "test", "-C", u.checkout(), "-count=1", "-v", "-run", test, "-exec", inRelease, "./cmd/geospec"); !strings.Contains(out, "--- PASS: "+test+" ") {
		t.Errorf("the test did not run:\n%s", out)
	}
}
