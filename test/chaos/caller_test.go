//go:build chaos

package chaos

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// whoCalls returns the node at the other end of a connection, or nil if that has gone.
// On loopback every caller has the same address, so only the kernel knows.
func whoCalls(conn *net.TCPConn, nodes []*node) *node {
	socket := fmt.Sprintf("socket:[%d]", inode(conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)))
	for _, n := range nodes {
		dir := fmt.Sprintf("/proc/%d/fd/", n.pid())
		files, _ := os.ReadDir(dir) // none if it is down
		for _, file := range files {
			if target, _ := os.Readlink(dir + file.Name()); target == socket {
				return n
			}
		}
	}
	return nil
}

// inode looks up one socket as sock_diag(7) describes, and returns 0 if there is none.
// Reading /proc/net/tcp for each connection would take more time than the jobs do.
func inode(local, remote *net.TCPAddr) uint32 {
	const (
		header      = unix.SizeofNlMsghdr
		requestSize = header + 56 // struct inet_diag_req_v2
		inodeAt     = header + 68 // in struct inet_diag_msg
	)
	request, native := make([]byte, requestSize), binary.NativeEndian
	native.PutUint32(request, requestSize)
	native.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	native.PutUint16(request[6:], unix.NLM_F_REQUEST)
	request[header], request[header+1] = unix.AF_INET, unix.IPPROTO_TCP
	id := request[header+8:]
	binary.BigEndian.PutUint16(id, uint16(local.Port))
	binary.BigEndian.PutUint16(id[2:], uint16(remote.Port))
	copy(id[4:], local.IP.To4())
	copy(id[20:], remote.IP.To4())
	native.PutUint64(id[40:], ^uint64(0)) // any cookie

	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	if _, err := unix.Write(fd, request); err != nil {
		return 0
	}
	answer := make([]byte, 4096)
	if n, err := unix.Read(fd, answer); err != nil || n < inodeAt+4 || native.Uint16(answer[4:]) != unix.SOCK_DIAG_BY_FAMILY {
		return 0
	}
	return native.Uint32(answer[inodeAt:])
}
