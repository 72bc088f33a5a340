package worker

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/geospec/geospec/internal/cluster/rpc"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// frameSink puts the frames of a stream into an inbox.
type frameSink struct {
	workerv1.UnimplementedWorkerServiceServer
	in *inbox
}

func (s frameSink) Exchange(stream workerv1.WorkerService_ExchangeServer) error {
	for {
		var f frame
		if err := stream.RecvMsg(&f); err != nil || !s.in.put(f) {
			return err
		}
	}
}

func frameLink(ctx context.Context, t *testing.T) (grpc.ClientStream, io.Reader) {
	t.Helper()
	listener, server, in := bufconn.Listen(1<<16), grpc.NewServer(frameOptions()...), newInbox(ctx)
	workerv1.RegisterWorkerServiceServer(server, frameSink{in: in})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///memory", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	stream, err := workerv1.NewWorkerServiceClient(conn).Exchange(ctx, grpc.ForceCodecV2(newFrameCodec()))
	if err != nil {
		t.Fatal(err)
	}
	return stream, in
}

func TestSentDataMayBeOverwrittenAtOnce(t *testing.T) {
	stream, in := frameLink(t.Context(), t)
	sizes := []int{leastLent, 1, leastLent - 1, http2FrameBytes, rpc.ChunkBytes + 5, 3*rpc.ChunkBytes + leastLent}
	random := func(size int) []byte {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
		return data
	}
	var sender errgroup.Group
	sender.Go(func() error {
		for _, size := range sizes {
			data := random(size)
			if err := sendFrames(stream, data); err != nil {
				return err
			}
			clear(data)
		}
		return nil
	})
	for _, size := range sizes {
		got := make([]byte, size)
		if _, err := io.ReadFull(in, got); err != nil || !bytes.Equal(got, random(size)) {
			t.Fatalf("%d bytes arrived changed: %v", size, err)
		}
	}
	if err := sender.Wait(); err != nil {
		t.Error(err)
	}
}

func TestCancellingEndsASendThatNobodyReads(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stream, in := frameLink(ctx, t)
	var sender errgroup.Group
	sender.Go(func() error { return sendFrames(stream, make([]byte, 64*rpc.ChunkBytes)) })
	if _, err := in.Read(make([]byte, 1)); err != nil {
		t.Error(err)
	}
	if cancel(); sender.Wait() == nil {
		t.Error("the send succeeded")
	}
}
