//go:build chaos

package chaos

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/geospec/geospec/test/rig"
)

// network carries every connection of a cluster through a relay in front of the
// listener, and so can cut the link between any two nodes.
type network struct {
	t      *testing.T
	relays sync.WaitGroup
	nodes  []*node // that may call

	mu        sync.Mutex
	mended    sync.Cond
	cuts      []*cut
	flows     map[*flow]bool
	listeners []net.Listener
	closed    bool
}

// cut parts each of some nodes from each of some others. A silent cut holds all bytes
// back, as lost packets would; any other resets connections.
type cut struct {
	these, those []*node
	silent       bool
}

// flow is one connection.
type flow struct {
	from, to *node
	in, out  *net.TCPConn
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t, flows: make(map[*flow]bool)}
	n.mended.L = &n.mu
	t.Cleanup(func() {
		n.mu.Lock()
		n.closed = true
		for _, listener := range n.listeners {
			_ = listener.Close()
		}
		for f := range n.flows {
			f.reset()
		}
		n.mended.Broadcast()
		n.mu.Unlock()
		n.relays.Wait()
	})
	return n
}

// relay passes connections to the front address on to a node's own.
func (n *network) relay(front, own string, to *node) {
	listener, err := net.Listen("tcp", front)
	if err != nil {
		n.t.Fatal(err)
	}
	n.listeners = append(n.listeners, listener)
	n.relays.Go(func() {
		for {
			in, err := listener.(*net.TCPListener).AcceptTCP()
			if err != nil {
				return
			}
			n.relays.Go(func() { n.carry(&flow{to: to, in: in}, own) })
		}
	})
}

func (n *network) carry(f *flow, address string) {
	defer f.in.Close()
	out, err := net.Dial("tcp", address)
	if err != nil {
		_ = f.in.SetLinger(0) // the nearest thing to a refusal
		return
	}
	defer out.Close()
	f.out = out.(*net.TCPConn)

	n.mu.Lock()
	nodes := n.nodes
	n.mu.Unlock()
	f.from = whoCalls(f.in, nodes)

	n.mu.Lock()
	if n.flows[f] = true; n.closed || n.crossed(f, false) {
		f.reset()
	}
	n.mu.Unlock()

	var pumps sync.WaitGroup
	pumps.Go(func() { n.pump(f, f.out, f.in) })
	n.pump(f, f.in, f.out)
	pumps.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.flows, f)
}

func (n *network) pump(f *flow, dst, src *net.TCPConn) {
	for buffer := make([]byte, 32<<10); ; {
		count, err := src.Read(buffer)
		n.mu.Lock()
		for !n.closed && n.crossed(f, true) {
			n.mended.Wait()
		}
		n.mu.Unlock()
		if err == nil {
			_, err = dst.Write(buffer[:count])
		}
		if err == io.EOF { //nolint:errorlint // Read returns it bare
			_ = dst.CloseWrite()
			return
		} else if err != nil {
			f.reset()
			return
		}
	}
}

func (f *flow) reset() {
	for _, conn := range []*net.TCPConn{f.in, f.out} {
		_, _ = conn.SetLinger(0), conn.Close()
	}
}

// cut makes a cut, and returns how many connections it hit and what mends it.
func (n *network) cut(c *cut) (hit int, mend func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cuts = append(n.cuts, c)
	for f := range n.flows {
		if c.crosses(f) {
			if hit++; !c.silent {
				f.reset()
			}
		}
	}
	return hit, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.cuts = slices.DeleteFunc(n.cuts, func(other *cut) bool { return other == c })
		n.mended.Broadcast()
	}
}

func (c *cut) crosses(f *flow) bool {
	parts := func(a, b *node) bool { return slices.Contains(c.these, a) && slices.Contains(c.those, b) }
	return f.from != f.to && (parts(f.from, f.to) || parts(f.to, f.from))
}

// crossed reports whether a cut of one kind lies across a flow. The caller holds mu.
func (n *network) crossed(f *flow, silent bool) bool {
	return slices.ContainsFunc(n.cuts, func(c *cut) bool { return c.silent == silent && c.crosses(f) })
}

// join makes nodes known as callers.
func (n *network) join(nodes ...*node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nodes = append(n.nodes, nodes...)
}

// The schedules would pass just as well if cuts did nothing.
func TestCutsBreakOnlyTheirLinks(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer server.Close()
	idle := func() *node { return &node{Process: rig.NewProcess(t, "", "idle")} }
	n, front, caller, callee, other := newNetwork(t), rig.Addresses(t)(), &node{}, idle(), idle()
	n.join(callee, other, caller)
	n.relay(front, server.Addr().String(), callee)
	conn, err := net.Dial("tcp", front)
	must(t, err)
	defer conn.Close()
	accepted, err := server.Accept()
	must(t, err)
	defer accepted.Close()
	receive := func(patience time.Duration) error {
		must(t, accepted.SetReadDeadline(time.Now().Add(patience)))
		_, err := accepted.Read(make([]byte, 1))
		return err
	}
	send := func() {
		_, err := conn.Write([]byte{1})
		must(t, err)
	}

	n.cut(&cut{these: []*node{caller, callee}, those: []*node{other}})
	send()
	must(t, receive(time.Minute))

	_, mend := n.cut(&cut{these: []*node{callee}, those: []*node{caller}, silent: true})
	send()
	if err := receive(200 * time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("across a silent cut: %v", err)
	}
	mend()
	must(t, receive(time.Minute))

	n.cut(&cut{these: []*node{caller}, those: []*node{callee}})
	if err := receive(time.Minute); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("across a resetting cut: %v", err)
	}
}
