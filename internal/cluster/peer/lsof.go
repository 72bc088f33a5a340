package peer

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
)

// askLsof serves macOS, and a Linux without sock_diag. Unless it runs as root, lsof sees
// only this user's processes, which is enough to let them in.
func askLsof(ctx context.Context, l link) (int, error) {
	program := "lsof"
	if runtime.GOOS == "darwin" {
		program = "/usr/sbin/lsof" // not on every PATH
	}
	listing, err := exec.CommandContext(ctx, program, "-nPw", "-Fun", fmt.Sprint("-iTCP:", l.own.Port())).Output()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran { // its status is 1 if it finds nothing
		return 0, err
	}
	var uid string // of the process whose files follow
	for line := range strings.Lines(string(listing)) {
		switch value := strings.TrimSpace(line[1:]); line[0] {
		case 'p':
			uid = ""
		case 'u':
			uid = value
		case 'n':
			own, other, _ := strings.Cut(value, "->")
			if found, err := parseLink(own, other); err == nil && found == l {
				return strconv.Atoi(uid)
			}
		}
	}
	return 0, errNotOpen
}
