package rpc

import "slices"

// ChunkBytes is the most data in a message. With its header it stays under 1 MiB,
// the largest buffer that gRPC pools.
const ChunkBytes = 1<<20 - 1<<10

// Sender is an [io.Writer] that sends what it is given in messages. Each message
// gets a copy, since gRPC may look at one after the send has returned.
type Sender func(data []byte) error

func (send Sender) Write(p []byte) (int, error) {
	written := 0
	for chunk := range slices.Chunk(p, ChunkBytes) {
		if err := send(slices.Clone(chunk)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// Receiver is an [io.Reader] over the data of a stream of messages.
type Receiver struct {
	Next    func() ([]byte, error)
	pending []byte
}

func (r *Receiver) Read(p []byte) (n int, err error) {
	for len(r.pending) == 0 {
		if r.pending, err = r.Next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}
