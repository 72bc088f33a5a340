package peer

import (
	"encoding/binary"
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// These are inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg of sock_diag(7).
type (
	socketID struct {
		OwnPort, OtherPort [2]byte // big-endian
		Own, Other         [16]byte
		Interface          uint32
		Cookie             uint64
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               socketID
	}
	diagAnswer struct {
		Family, State uint8
		_             [2]byte
		ID            socketID
		_             [3]uint32
		UID, Inode    uint32
	}
)

const (
	anyCookie   = ^uint64(0)
	established = 1
)

// askKernel looks up one socket by both its ends. The netlink libraries list sockets by family
// and ports instead, which confuses 127.0.0.1 with 127.0.0.2, and misses an IPv6 socket with
// mapped addresses.
func askKernel(l link) (int, error) {
	request := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: 1 << established, ID: socketID{Cookie: anyCookie}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if l.own.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.OwnPort[:], l.own.Port())
	binary.BigEndian.PutUint16(request.ID.OtherPort[:], l.other.Port())
	copy(request.ID.Own[:], l.own.Addr().AsSlice())
	copy(request.ID.Other[:], l.other.Addr().AsSlice())

	answer, err := exchange(request)
	if err != nil {
		return 0, err // ENOENT may also mean a kernel without tcp_diag
	}
	// A socket that has been closed lingers with user 0 and no inode. Once it has gone,
	// the kernel answers with whichever listens on its port.
	if answer.State != established || answer.Inode == 0 {
		return 0, errNotOpen
	}
	return int(answer.UID), nil
}

func exchange(request diagRequest) (answer diagAnswer, _ error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return answer, err
	}
	defer unix.Close(fd)
	encoded, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return answer, err
	}
	if err := unix.Sendto(fd, encoded, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return answer, err
	}
	buffer := make([]byte, 8192)
	n, err := unix.Read(fd, buffer) // the kernel has answered within Sendto
	if err != nil {
		return answer, err
	}
	messages, err := syscall.ParseNetlinkMessage(buffer[:n])
	if err != nil || len(messages) != 1 || messages[0].Header.Type != unix.SOCK_DIAG_BY_FAMILY {
		return answer, errors.New("sock_diag finds no such socket")
	}
	_, err = binary.Decode(messages[0].Data, binary.NativeEndian, &answer)
	return answer, err
}
