package storetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/gcerrors"
)

const scheme = "storetest"

var stores sync.Map // the host of a Location to its *Store

func init() { blob.DefaultURLMux().RegisterBucket(scheme, opener{}) }

type opener struct{}

func (opener) OpenBucketURL(_ context.Context, u *url.URL) (*blob.Bucket, error) {
	found, _ := stores.Load(u.Host)
	s, ok := found.(*Store)
	if !ok {
		return nil, fmt.Errorf("%s belongs to no running test", u)
	}
	files, err := fileblob.OpenBucket(s.Dir, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	if err != nil {
		return nil, err
	}
	return blob.NewBucket(&bucket{store: s, files: files}), nil
}

// bucket passes on the calls that the fault spares.
type bucket struct {
	driver.Bucket // nil: the store makes no other calls
	store         *Store
	files         *blob.Bucket
}

func (*bucket) ErrorCode(err error) gcerrors.ErrorCode { return gcerrors.Code(err) }

func (b *bucket) Close() error { return b.files.Close() }

func (b *bucket) ListPaged(ctx context.Context, options *driver.ListOptions) (*driver.ListPage, error) {
	if err := b.store.call(ctx, List, options.Prefix); err != nil {
		return nil, err
	}
	token := options.PageToken
	if len(token) == 0 {
		token = blob.FirstPageToken
	}
	objects, next, err := b.files.ListPage(ctx, token, options.PageSize, &blob.ListOptions{Prefix: options.Prefix, Delimiter: options.Delimiter})
	page := &driver.ListPage{NextPageToken: next}
	for _, o := range objects {
		page.Objects = append(page.Objects, &driver.ListObject{Key: o.Key, ModTime: o.ModTime, Size: o.Size, IsDir: o.IsDir})
	}
	return page, err
}

func (b *bucket) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	err := b.store.call(ctx, Delete, key)
	if err == nil || errors.Is(err, ErrLostReply) {
		err = cmp.Or(err, b.files.Delete(ctx, key))
	}
	return err
}

func (b *bucket) NewRangeReader(ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	if err := b.store.call(ctx, Open, key); err != nil {
		return nil, err
	}
	r, err := b.files.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, err
	}
	return &reader{Reader: r, call: func() error { return b.store.call(ctx, Read, key) }}, nil
}

type reader struct {
	*blob.Reader
	call func() error
}

func (r *reader) Attributes() *driver.ReaderAttributes {
	return &driver.ReaderAttributes{ModTime: r.ModTime(), Size: r.Size()}
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.call(); err != nil {
		n, _ := r.Reader.Read(p[:min(int64(len(p)), r.Size())/2])
		return n, err
	}
	return r.Reader.Read(p)
}

func (b *bucket) NewTypedWriter(ctx context.Context, key, contentType string, _ *driver.WriterOptions) (driver.Writer, error) {
	if err := b.store.call(ctx, Create, key); err != nil {
		return nil, err
	}
	ctx, abandon := context.WithCancel(ctx)
	w, err := b.files.NewWriter(ctx, key, &blob.WriterOptions{ContentType: contentType})
	if err != nil {
		abandon()
		return nil, err
	}
	return &writer{ctx: ctx, abandon: abandon, file: w, store: b.store, key: key}, nil
}

type writer struct {
	ctx     context.Context
	abandon context.CancelFunc
	file    *blob.Writer
	store   *Store
	key     string
}

func (w *writer) Write(p []byte) (int, error) {
	if err := w.store.call(w.ctx, Write, w.key); err != nil {
		n, _ := w.file.Write(p[:len(p)/2])
		return n, err
	}
	return w.file.Write(p)
}

func (w *writer) Close() error {
	defer w.abandon()
	var err error
	if w.ctx.Err() == nil {
		err = w.store.call(w.ctx, Commit, w.key)
	}
	if err != nil && !errors.Is(err, ErrLostReply) {
		w.abandon()
	}
	return cmp.Or(err, w.file.Close())
}
