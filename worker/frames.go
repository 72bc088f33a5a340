package worker

import (
	"context"
	"encoding/binary"
	"errors"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// dataField is the number of ExchangeRequest's data.
const dataField = 1

// frame is an ExchangeRequest that holds only data, in its wire form and in gRPC's
// pooled buffers. As a generated message, each panel would be copied three more
// times, twice into new memory.
type frame struct{ wire mem.BufferSlice }

func newFrame(data []byte) *frame {
	pool := mem.DefaultBufferPool()
	buffer := pool.Get(protowire.SizeTag(dataField) + protowire.SizeBytes(len(data)))
	*buffer = protowire.AppendBytes(protowire.AppendTag((*buffer)[:0], dataField, protowire.BytesType), data)
	return &frame{mem.BufferSlice{mem.NewBuffer(buffer, pool)}}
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
