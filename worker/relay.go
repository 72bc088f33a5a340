package worker

import (
	"bufio"
	"context"
	"io"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/engine"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// relay is the streams to and from a neighbour on a [wire.Route]. They carry batches one
// way and their answers the other, each after its length.
type relay struct {
	out    io.Writer
	in     *inbox
	reader *bufio.Reader
}

func newRelay(ctx context.Context) *relay {
	in := newInbox(ctx)
	return &relay{in: in, reader: bufio.NewReader(in)}
}

func (r *relay) receive(message proto.Message) error {
	return protodelim.UnmarshalOptions{MaxSize: rpc.LargeMessage}.UnmarshalFrom(r.reader, message)
}

// forward sends a message to some neighbours, in one write each.
func (l *links) forward(message proto.Message, peers ...int) error {
	if len(peers) == 0 {
		return nil
	}
	data, err := proto.MarshalOptions{}.MarshalAppend(protowire.AppendVarint(nil, uint64(proto.Size(message))), message)
	for i := 0; i < len(peers) && err == nil; i++ {
		_, err = l.relays[peers[i]].out.Write(data)
	}
	return err
}

// runBatch performs a batch, and has the workers below this one do so too.
func (s *session) runBatch(ctx context.Context, batch *workerv1.Batch) (*workerv1.Partials, error) {
	children := s.links.route.Children
	if err := s.links.forward(batch, children...); err != nil {
		return nil, err
	}
	ops, err := wire.DecodeBatch(batch)
	if err != nil {
		return nil, err
	}
	trees, err := s.engine.RunPartial(ctx, batch.GetFirst(), ops)
	if err != nil {
		return nil, err
	}
	var tallies []*geospecv1.WorkerShare
	for _, child := range children {
		answer, start := &workerv1.SessionResponse{}, time.Now()
		if err := s.links.relays[child].receive(answer); err != nil {
			return nil, err
		}
		s.meter.idle += time.Since(start)
		if err := wire.AddPartials(trees, answer.GetPartials()); err != nil {
			return nil, err
		}
		tallies = append(append(tallies, answer.GetTally()), answer.GetPartials().GetTallies()...)
	}
	if len(children) > 0 {
		engine.Merge(ops, trees)
	}
	partials := wire.EncodePartials(trees)
	partials.Tallies = tallies
	return partials, nil
}

// reply sends an answer the way that its request came, and returns the next request.
func (s *session) reply(response *workerv1.SessionResponse) (*workerv1.SessionRequest, error) {
	relayed := s.links != nil && s.links.route.Parent != wire.Coordinator
	if !relayed || response.GetPartials() == nil {
		_ = s.stream.Send(response) // if the send fails, so does the receive
	} else if err := s.links.forward(response, s.links.route.Parent); err != nil {
		return nil, err
	}
	if !relayed {
		return s.fromCoordinator()
	}
	if s.mail == nil {
		s.mail = s.listen(s.fromCoordinator, s.fromParent)
	}
	select {
	case request := <-s.mail:
		return request, nil
	case <-s.links.ctx.Done():
		return nil, context.Cause(s.links.ctx)
	}
}

func (s *session) fromCoordinator() (*workerv1.SessionRequest, error) {
	request, err := s.stream.Recv()
	if err != nil {
		return nil, context.Canceled
	}
	return request, nil
}

func (s *session) fromParent() (*workerv1.SessionRequest, error) {
	batch := &workerv1.Batch{}
	err := s.links.relays[s.links.route.Parent].receive(batch)
	return &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Batch{Batch: batch}}, err
}

// listen merges requests from several sources. They cannot overtake each other, since the
// coordinator makes one only when it has every answer to the last.
func (s *session) listen(sources ...func() (*workerv1.SessionRequest, error)) <-chan *workerv1.SessionRequest {
	mail, ctx := make(chan *workerv1.SessionRequest), s.links.ctx
	for _, next := range sources {
		go func() {
			// An engine that fails closes the links, and must be the one to give the cause.
			for ctx.Err() == nil {
				request, err := next()
				if err != nil {
					if ctx.Err() == nil {
						s.end(err)
					}
					return
				}
				select {
				case mail <- request:
				case <-ctx.Done():
				}
			}
		}()
	}
	return mail
}
