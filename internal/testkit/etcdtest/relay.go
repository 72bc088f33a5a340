package etcdtest

import (
	"net"
	"sync"
	"testing"
)

// Relay passes connections from a port on loopback to a server, until the test ends.
type Relay struct {
	Address string

	mu              sync.Mutex
	thawed          *sync.Cond
	inward, outward direction
	conns           []net.Conn
}

type direction struct {
	frozen bool
	held   int // the reads that wait for a thaw
}

// NewRelay starts a relay.
func NewRelay(t testing.TB, network, server string) *Relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{Address: listener.Addr().String()}
	r.thawed = sync.NewCond(&r.mu)
	var accepting, pumps sync.WaitGroup
	accepting.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial(network, server)
			if err != nil {
				_ = near.Close()
				continue
			}
			r.mu.Lock()
			r.conns = append(r.conns, near, far)
			r.mu.Unlock()
			pumps.Go(func() { r.pump(far, near, &r.inward) })
			pumps.Go(func() { r.pump(near, far, &r.outward) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		r.Break()
		pumps.Wait()
	})
	return r
}

func (r *Relay) pump(to, from net.Conn, d *direction) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		r.mu.Lock()
		for d.held++; d.frozen; {
			r.thawed.Wait()
		}
		d.held--
		r.mu.Unlock()
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

// Freeze holds back the requests, the answers, both or neither. What it stops holding
// back is delivered.
func (r *Relay) Freeze(requests, answers bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inward.frozen, r.outward.frozen = requests, answers
	r.thawed.Broadcast()
}

// Holding reports whether anything has been held back.
func (r *Relay) Holding() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inward.held+r.outward.held > 0
}

// Break ends the open connections, loses what was held back, and lets new ones pass.
func (r *Relay) Break() {
	r.mu.Lock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
	r.mu.Unlock()
	r.Freeze(false, false)
}
