package peer

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns a socket that has dialled host, and the server's end. Go's own dialler would
// make an IPv4 socket for a mapped address.
func connect(t *testing.T, host string) (caller *os.File, accepted net.Conn) {
	t.Helper()
	ip := netip.MustParseAddr(host)
	listener, err := net.Listen("tcp", net.JoinHostPort(ip.Unmap().String(), "0"))
	if err != nil {
		t.Skip(err)
	}
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: port, Addr: ip.As16()})
	if ip.Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Port: port, Addr: ip.As4()}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Skip(err)
	}
	caller = os.NewFile(uintptr(fd), host)
	must(t, unix.Connect(fd, to))
	accepted, err = listener.Accept()
	must(t, err)
	t.Cleanup(func() { _, _ = caller.Close(), accepted.Close() })
	return caller, accepted
}

func TestAnOpenSocketHasAUserAndAClosedOneHasNone(t *testing.T) {
	askers := map[string]func(link) (int, error){}
	if runtime.GOOS == "linux" {
		askers["kernel"] = askKernel
	}
	if _, err := exec.LookPath("lsof"); err == nil {
		askers["lsof"] = func(l link) (int, error) { return askLsof(t.Context(), l) }
	}
	for name, ask := range askers {
		for _, host := range []string{"127.0.0.1", "127.0.0.2", "::1", "::ffff:127.0.0.1"} {
			t.Run(name+" "+host, func(t *testing.T) {
				caller, accepted := connect(t, host)
				l, err := parseLink(accepted.RemoteAddr().String(), accepted.LocalAddr().String())
				must(t, err)
				if uid, err := ask(l); err != nil || uid != os.Geteuid() {
					t.Errorf("got user %d, %v", uid, err)
				}
				elsewhere := link{l.own, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.3"), l.other.Port())}
				if uid, err := ask(elsewhere); err == nil {
					t.Errorf("the same ports at another address have user %d", uid)
				}
				must(t, caller.Close())
				if uid, err := ask(l); err == nil {
					t.Errorf("a closed socket has user %d", uid)
				}
			})
		}
	}
}

func TestAListenerDoesNotAnswerForACallerThatHasGone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	if err := Admit(t.Context(), "127.0.0.1:1", listener.Addr().String()); err == nil {
		t.Error("it was admitted")
	}
}
