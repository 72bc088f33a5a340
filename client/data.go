package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/pkg/graph/formats"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// UploadGraph parses a graph file and stores it in the cluster, unless it is there
// already. The name appears in messages and hints at the format.
func (c *Client) UploadGraph(ctx context.Context, r io.Reader, name string, opts formats.Options) (*geospecv1.GraphSource, error) {
	staged, err := dataset.StageGraph(ctx, dataset.Input{Reader: r, Name: name, Options: opts}, dataset.GraphOptions{})
	if err != nil {
		return nil, err
	}
	defer staged.Close()
	_, err = c.Upload(ctx, staged.Encoded, staged.Body())
	return &geospecv1.GraphSource{Dataset: staged.ID, File: dataset.Printable(name)}, err
}

// Upload stores a dataset, given as a serialized manifest and its objects back to
// back. It reports false, and does not read body, if the cluster has it already.
func (c *Client) Upload(ctx context.Context, manifest []byte, body io.Reader) (sent bool, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	stream, err := geospecv1.NewDatasetServiceClient(c.conn).UploadDataset(ctx)
	if err != nil {
		return false, c.explain(err)
	}
	// When a send fails, the next receive says why.
	_ = stream.Send(&geospecv1.UploadDatasetRequest{Part: &geospecv1.UploadDatasetRequest_Manifest{Manifest: manifest}})
	if response, err := stream.Recv(); err != nil || response.GetStored() {
		return false, c.explain(err)
	}
	_, err = io.CopyBuffer(rpc.Sender(func(data []byte) error {
		return stream.Send(&geospecv1.UploadDatasetRequest{Part: &geospecv1.UploadDatasetRequest_Data{Data: data}})
	}), body, make([]byte, rpc.ChunkBytes))
	if err != nil && !errors.Is(err, io.EOF) {
		return false, c.explain(err)
	}
	closeErr := stream.CloseSend()
	_, err = stream.Recv()
	return err == nil, c.explain(cmp.Or(err, closeErr))
}

// download is an array's stream, which Close abandons.
type download struct {
	rpc.Receiver
	abandon context.CancelFunc
}

func (d *download) Close() error {
	d.abandon()
	return nil
}

// OpenArray streams the bytes of one of a job's arrays.
func (c *Client) OpenArray(ctx context.Context, id, name string) (io.ReadCloser, error) {
	ctx, abandon := context.WithCancel(ctx)
	stream, err := c.jobs.DownloadArray(ctx, &geospecv1.DownloadArrayRequest{Id: id, Name: name})
	if err != nil {
		abandon()
		return nil, c.explain(err)
	}
	return &download{abandon: abandon, Receiver: rpc.Receiver{Next: func() ([]byte, error) {
		message, err := stream.Recv()
		return message.GetData(), c.explain(err)
	}}}, nil
}

// Matrix downloads a finished job's "eigenvectors" or "embedding".
func (c *Client) Matrix(ctx context.Context, job *geospecv1.Job, name string) (*mat.Dense, error) {
	at := slices.IndexFunc(job.GetArrays(), func(a *geospecv1.Array) bool {
		return a.GetName() == name && a.GetEncoding() == string(engine.Float64)
	})
	if at < 0 {
		return nil, fmt.Errorf("job %s has no matrix %q", job.GetId(), name)
	}
	r, err := c.OpenArray(ctx, job.GetId(), name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	m := mat.NewDense(int(job.GetArrays()[at].GetRows()), int(job.GetArrays()[at].GetColumns()), nil)
	if _, err := io.ReadFull(r, raw.Bytes(m.RawMatrix().Data)); err != nil {
		return nil, fmt.Errorf("downloading %s: %w", name, err)
	}
	return m, nil
}
