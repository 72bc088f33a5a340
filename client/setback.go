package client

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/rpc"
)

// Setback is the failure of a try that will be repeated. It reads as its cause, and
// keeps the gRPC status.
type Setback struct {
	cause     error
	addresses string
	left      time.Duration // until the call gives up
}

func (s *Setback) Error() string { return s.cause.Error() }
func (s *Setback) Unwrap() error { return s.cause }

// Notice tells a person what is wrong, and for how much longer the call will be repeated.
func (s *Setback) Notice() string {
	return fmt.Sprintf("%s, so trying again for up to %s: %v", s.state("is"), max(s.left.Round(time.Second), time.Second), s.cause)
}

func (s *Setback) state(verb string) string {
	state := "not available"
	if busy(s.cause) {
		state = "busy"
	}
	return fmt.Sprintf("the cluster at %s %s %s", s.addresses, verb, state)
}

func unavailable(err error) bool { return status.Code(err) == codes.Unavailable }

// busy reports whether a coordinator has turned a call away, and invited it back.
func busy(err error) bool {
	return !unavailable(err) && slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
		_, invited := detail.(*errdetails.RetryInfo)
		return invited
	})
}

// gRPC gives every failure to connect the same code, and keeps only the text of its cause.
var rejections = regexp.MustCompile(strings.Join([]string{
	regexp.QuoteMeta(rpc.ErrNeedsTLS.Error()),
	`refusing the server's certificate|\bx509: `,
	`\btls: `, // the server's alert, or a server without TLS
	`server preface: (EOF|http2: |.*connection reset)`, // a server that wants TLS, or has no gRPC
	`dial unix .*permission denied`,
	`invalid port|unknown port|missing port|too many colons`,
}, "|"))

// rejection reports whether a connection failed for a reason that waiting will not mend,
// unlike a dropped packet, a closed port or an unknown name.
func rejection(err error) bool { return rejections.MatchString(err.Error()) }
