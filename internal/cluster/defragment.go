package cluster

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/store"
)

// guardDefragment keeps etcd from filling the disk with a copy of its database. One that it
// cannot finish would stay there for ever.
func guardDefragment(database string, inUse func() int64) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if _, defragments := request.(*etcdserverpb.DefragmentRequest); !defragments {
			return handle(ctx, request)
		}
		file, err := os.Open(database)
		if err != nil {
			return nil, err
		}
		free, size, err := store.DiskSpace(file)
		_ = file.Close() // it was only read
		if need := inUse() + inUse()/8 + etcdSlack; err == nil && size > 0 && free < need {
			return nil, status.Errorf(codes.FailedPrecondition, "that needs %s more of free space on the disk of %s", humanize.IBytes(uint64(need-free)), database)
		}
		defer removeCopies(database)
		return handle(ctx, request)
	}
}

// removeCopies removes what an unfinished defragmentation has left.
func removeCopies(database string) {
	entries, _ := os.ReadDir(filepath.Dir(database)) // a new member has no folder yet
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(database)+".tmp") {
			_ = os.Remove(filepath.Join(filepath.Dir(database), entry.Name())) // the next start tries again
		}
	}
}
