package coordinator

import (
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// These bound what clients can make a coordinator and etcd hold. docs/api.md states them.
const (
	maxQueued       = 10_000   // jobs that wait or run
	maxRequestBytes = 16 << 10 // of any request but an upload's
	maxSampling     = 4        // requests that read vectors to choose a threshold; more wait

	defaultPage  = 100
	maxPage      = 1000
	maxPageBytes = 3 << 20 // clients refuse 4 MiB
	maxExamined  = 10_000  // records for one page, however few pass the filter

	maxWatches   = 4096
	maxDownloads = 256
	maxUploads   = 64
)

// limitStreams refuses a stream when too many of its kind are open.
func limitStreams() grpc.StreamServerInterceptor {
	kinds := map[string]struct {
		name string
		open chan struct{}
	}{
		geospecv1.JobService_WatchJob_FullMethodName:          {"watches", make(chan struct{}, maxWatches)},
		geospecv1.JobService_DownloadArray_FullMethodName:     {"downloads", make(chan struct{}, maxDownloads)},
		geospecv1.DatasetService_UploadDataset_FullMethodName: {"uploads", make(chan struct{}, maxUploads)},
	}
	return func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		kind, limited := kinds[info.FullMethod]
		if !limited {
			return handle(server, stream)
		}
		select {
		case kind.open <- struct{}{}:
			defer func() { <-kind.open }()
			return handle(server, stream)
		default:
		}
		busy, err := status.Newf(codes.ResourceExhausted, "%d %s are open, which is the limit", cap(kind.open), kind.name).
			WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})
		if err != nil {
			return err
		}
		return busy.Err()
	}
}
