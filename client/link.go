package client

import (
	"errors"

	"google.golang.org/grpc"

	"github.com/geospec/geospec/internal/cluster/rpc"
)

var errClosed = errors.New("the client is closed")

// link is a connection to one address. After a failure the client dials afresh, which
// also lets a load balancer choose again, while calls that are going well keep theirs.
type link struct {
	*grpc.ClientConn
	users int // the calls on it, and the client while it is the current one
}

func (c *Client) acquire() (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Err() != nil {
		return nil, errClosed
	}
	if c.current == nil {
		conn, err := rpc.Dial(c.addresses[c.next], c.options...)
		if err != nil {
			return nil, err
		}
		c.current, c.next = &link{ClientConn: conn, users: 1}, (c.next+1)%len(c.addresses)
	}
	c.current.users++
	return c.current, nil
}

// release ends a use of a link, and with retire makes the next call dial the next address.
func (c *Client) release(l *link, retire bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if retire && c.current == l {
		c.retire()
	}
	l.leave()
}

// retire gives up the current link, if any. The caller holds mu.
func (c *Client) retire() {
	if c.current != nil {
		c.current.leave()
		c.current = nil
	}
}

func (l *link) leave() {
	if l.users--; l.users == 0 {
		_ = l.Close() // fails only on a second call
	}
}
