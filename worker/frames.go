package worker

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/geospec/geospec/internal/cluster/rpc"
)

// dataField is the number of ExchangeRequest's data.
const dataField = 1

// frame is an ExchangeRequest that holds only data, in its wire form. As a generated
// message, each panel would be copied four more times, twice into new memory.
type frame struct{ wire mem.BufferSlice }

func newFrame(data []byte) *frame {
	pool := mem.DefaultBufferPool()
	buffer := pool.Get(protowire.SizeTag(dataField) + protowire.SizeBytes(len(data)))
	*buffer = protowire.AppendBytes(protowire.AppendTag((*buffer)[:0], dataField, protowire.BytesType), data)
	return &frame{mem.BufferSlice{mem.NewBuffer(buffer, pool)}}
}

// leastLent is the size from which it pays to wait for the transport instead of
// giving it a copy.
const leastLent = 64 << 10

// sendFrames sends data, and has no more use for it when it returns.
func sendFrames(stream grpc.ClientStream, data []byte) error {
	// Asking for the context also stops gRPC from keeping messages for a retry.
	ctx, lent := stream.Context(), 0
	returned := make(loan, len(data)/leastLent)
	for chunk := range slices.Chunk(data, rpc.ChunkBytes) {
		var f *frame
		if len(chunk) < leastLent {
			f = newFrame(chunk)
		} else {
			f, lent = returned.frame(chunk), lent+1
		}
		if err := stream.SendMsg(f); err != nil {
			return err
		}
	}
	for range lent {
		select {
		case <-returned:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// loan is a [mem.BufferPool] that only learns when the transport is done with a buffer.
type loan chan struct{}

func (loan) Get(length int) *[]byte { return new(make([]byte, length)) }
func (l loan) Put(*[]byte)          { l <- struct{}{} }

// frame returns a frame that shares data.
func (l loan) frame(data []byte) *frame {
	header := protowire.AppendVarint(protowire.AppendTag(nil, dataField, protowire.BytesType), uint64(len(data)))
	return &frame{mem.BufferSlice{mem.SliceBuffer(header), mem.NewBuffer(&data, l)}}
}

// http2FrameBytes is the most data in one of the transport's own frames.
const http2FrameBytes = 16 << 10

// receivePool is gRPC's pool, except that it does not zero the buffers for incoming
// data, which the transport fills at once.
type receivePool struct{ buffers sync.Pool }

func (p *receivePool) Get(length int) *[]byte {
	if length != http2FrameBytes {
		return mem.DefaultBufferPool().Get(length)
	}
	if buffer, ok := p.buffers.Get().(*[]byte); ok {
		*buffer = (*buffer)[:length]
		return buffer
	}
	return new(make([]byte, length))
}

func (p *receivePool) Put(buffer *[]byte) {
	if len(*buffer) == http2FrameBytes && cap(*buffer) == http2FrameBytes {
		p.buffers.Put(buffer)
	} else {
		mem.DefaultBufferPool().Put(buffer)
	}
}

// frameOptions are the settings of a server that receives frames.
func frameOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ForceServerCodecV2(newFrameCodec()), experimental.BufferPool(&receivePool{})}
}

// open returns a reader of the frame's data, which takes over its buffers.
func (f frame) open() (*mem.Reader, error) {
	r := f.wire.Reader()
	f.wire.Free()
	tag, tagErr := binary.ReadUvarint(r)
	size, sizeErr := binary.ReadUvarint(r)
	if tagErr != nil || sizeErr != nil || tag != protowire.EncodeTag(dataField, protowire.BytesType) || size != uint64(r.Remaining()) {
		return nil, errors.Join(errors.New("a peer sent a message that is not data"), r.Close())
	}
	return r, nil
}

// frameCodec is the protobuf codec, which also passes frames through.
type frameCodec struct{ encoding.CodecV2 }

func newFrameCodec() frameCodec { return frameCodec{encoding.GetCodecV2(proto.Name)} }

func (c frameCodec) Marshal(v any) (mem.BufferSlice, error) {
	if f, ok := v.(*frame); ok {
		return f.wire, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c frameCodec) Unmarshal(data mem.BufferSlice, v any) error {
	if f, ok := v.(*frame); ok {
		data.Ref()
		f.wire = data
		return nil
	}
	return c.CodecV2.Unmarshal(data, v)
}

// inbox is the frames from one peer, as an [io.Reader].
type inbox struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	frames  chan frame
	current *mem.Reader
}

func newInbox(ctx context.Context) *inbox {
	in := &inbox{frames: make(chan frame)}
	in.ctx, in.fail = context.WithCancelCause(ctx)
	return in
}

// put waits for the reader to take a frame, and reports whether it did.
func (in *inbox) put(f frame) bool {
	select {
	case in.frames <- f:
		return true
	case <-in.ctx.Done():
		return false
	}
}

func (in *inbox) Read(p []byte) (n int, err error) {
	for in.current == nil || in.current.Remaining() == 0 {
		select {
		case f := <-in.frames:
			if in.current, err = f.open(); err != nil {
				return 0, err
			}
		case <-in.ctx.Done():
			return 0, context.Cause(in.ctx)
		}
	}
	return in.current.Read(p)
}
