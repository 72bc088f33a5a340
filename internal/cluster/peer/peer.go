// Package peer tells which user of this machine is at the other end of a loopback
// connection, so that a server without certificates can keep the others out.
package peer

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
)

// Flag is the option with which an operator lets every user in.
const Flag = "all-users"

// Admit fails unless a connection that this process has accepted comes from its own user, or
// from root, who could read its files and memory anyway. The addresses are IP:PORT.
func Admit(ctx context.Context, local, remote string) error {
	const advice = "it serves only the user who started it, unless it is started with --" + Flag
	owner := os.Geteuid()
	switch caller, err := user(ctx, local, remote); {
	case err != nil:
		return fmt.Errorf("the server cannot tell which user calls (%w): %s", err, advice)
	case caller != owner && caller != 0:
		return fmt.Errorf("the server belongs to user %d, not to user %d: %s", owner, caller, advice)
	}
	return nil
}

// link names a TCP socket by its two ends.
type link struct{ own, other netip.AddrPort }

func user(ctx context.Context, local, remote string) (int, error) {
	callers, err := parseLink(remote, local)
	if err != nil {
		return 0, err
	}
	uid, err := askKernel(callers)
	if err == nil || errors.Is(err, errNotOpen) {
		return uid, err
	}
	return askLsof(ctx, callers)
}

var errNotOpen = errors.New("no process that it can see holds the connection")

// parseLink gives an IPv4 address one form, whichever family of socket has it.
func parseLink(own, other string) (link, error) {
	var ends [2]netip.AddrPort
	for i, text := range []string{own, other} {
		end, err := netip.ParseAddrPort(text)
		if err != nil {
			return link{}, err
		}
		ends[i] = netip.AddrPortFrom(end.Addr().Unmap(), end.Port())
	}
	return link{ends[0], ends[1]}, nil
}
