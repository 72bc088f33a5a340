//go:build linux

// Package netns makes hosts on one machine: network namespaces joined by a bridge,
// with no route to anywhere else. It needs root, and iproute2 on PATH.
//
// The namespaces have no names, and the bridge is inside one of them. So the machine's
// own network is never touched, and nothing outlasts the process, even if it is killed.
package netns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Device is each host's link to the bridge.
const Device = "eth0"

// Network is a bridge and its hosts. It is not safe for concurrent use, but they are.
type Network struct {
	// Bridge is the namespace of the far end of every host's link.
	Bridge *Host

	hosts []*Host
	last  netip.Addr
}

// Host is one network namespace.
type Host struct {
	Address netip.Addr
	Port    string // its link's name in the bridge's namespace

	namespace *os.File
}

// New returns a network with no hosts yet.
func New() (*Network, error) {
	bridge, err := newHost()
	if err != nil {
		return nil, err
	}
	n := &Network{Bridge: bridge, hosts: []*Host{bridge}, last: netip.MustParseAddr("10.77.0.0")}
	if err := bridge.ip("link add br0 type bridge", "link set br0 up"); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Add connects a new host.
func (n *Network) Add() (*Host, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	n.last, n.hosts = n.last.Next(), append(n.hosts, h)
	h.Address, h.Port = n.last, fmt.Sprint("port", len(n.hosts))
	if err := n.Bridge.ip(
		fmt.Sprintf("link add %s type veth peer name %s netns /proc/%d/fd/%d", h.Port, Device, os.Getpid(), h.namespace.Fd()),
		"link set "+h.Port+" master br0 up",
	); err != nil {
		return nil, err
	}
	return h, h.ip("link set lo up", fmt.Sprintf("address add %s/16 dev %s", h.Address, Device), "link set "+Device+" up")
}

// Close lets go of the namespaces. Each ends with the last process or socket in it.
func (n *Network) Close() (err error) {
	for _, h := range n.hosts {
		err = errors.Join(err, h.namespace.Close())
	}
	return err
}

func newHost() (*Host, error) {
	h := &Host{}
	return h, onOwnThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("making a network namespace, which needs root: %w", err)
		}
		h.namespace, err = os.Open("/proc/thread-self/ns/net")
		return err
	})
}

// onOwnThread runs do on a thread that nothing else will use afterwards.
func onOwnThread(do func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // the main thread cannot end, and is what /proc/self shows
			defer runtime.UnlockOSThread()
			done <- onOwnThread(do)
			return
		}
		done <- do()
	}()
	return <-done
}

// Do runs a function on the host. The sockets and processes that it makes stay there,
// but goroutines that it starts are outside.
func (h *Host) Do(do func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(int(h.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("entering a network namespace: %w", err)
		}
		return do()
	})
}

// Run runs a short command on the host, such as tc.
func (h *Host) Run(program string, args ...string) error {
	return h.Do(func() error {
		if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, output)
		}
		return nil
	})
}

func (h *Host) ip(commands ...string) error {
	for _, command := range commands {
		if err := h.Run("ip", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// Start starts a process on the host, which dies with this one. prepare, if not nil,
// runs just before on the same thread. The channel gives the result of cmd.Wait.
func (h *Host) Start(cmd *exec.Cmd, prepare func() error) (<-chan error, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL // sent when the thread ends, so the thread waits
	started, exited := make(chan struct{}), make(chan error, 1)
	go func() {
		exited <- h.Do(func() error {
			if prepare != nil {
				if err := prepare(); err != nil {
					return err
				}
			}
			if err := cmd.Start(); err != nil {
				return err
			}
			started <- struct{}{}
			return cmd.Wait()
		})
	}()
	select {
	case <-started:
		return exited, nil
	case err := <-exited:
		return nil, err
	}
}

// Dial opens a TCP connection from the host to IP:PORT.
func (h *Host) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	to, err := netip.ParseAddrPort(address) // a name would be dialled from another goroutine
	if err != nil {
		return nil, err
	}
	err = h.Do(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", to.String())
		return err
	})
	return conn, err
}

// Listen listens on a free TCP port of the host.
func (h *Host) Listen() (listener net.Listener, err error) {
	err = h.Do(func() (err error) {
		listener, err = net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(h.Address, 0)))
		return err
	})
	return listener, err
}
