package store

import (
	"strings"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"
)

const (
	pageSize      = 1000
	deletesAtOnce = 8
)

// bucketTree is a store whose folders are only the prefixes of its keys.
type bucketTree struct{ bucket *blob.Bucket }

func (bucketTree) present() error { return nil }

func (bucketTree) settle(string) error { return nil }

func (b bucketTree) objects(t *try, options *blob.ListOptions) (all []*blob.ListObject, _ error) {
	for token := blob.FirstPageToken; len(token) > 0; {
		t.wait()
		page, next, err := b.bucket.ListPage(t.ctx, token, pageSize, options)
		if err != nil {
			return nil, err
		}
		all, token = append(all, page...), next
	}
	return all, nil
}

func (b bucketTree) list(t *try, prefix string) ([]string, error) {
	objects, err := b.objects(t, &blob.ListOptions{Prefix: prefix, Delimiter: "/"})
	var found []string
	for _, object := range objects {
		found = append(found, strings.TrimSuffix(strings.TrimPrefix(object.Key, prefix), "/"))
	}
	return found, err
}

func (b bucketTree) remove(t *try, prefix string) error {
	objects, err := b.objects(t, &blob.ListOptions{Prefix: prefix})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(t.ctx)
	group.SetLimit(deletesAtOnce)
	for _, object := range objects {
		if ctx.Err() != nil {
			break
		}
		t.wait()
		group.Go(func() error {
			if err := b.bucket.Delete(ctx, object.Key); !missing(err) {
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return t.ctx.Err()
}
