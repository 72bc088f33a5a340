package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	gcaws "gocloud.dev/aws"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/geospec/geospec/internal/fault"
)

const (
	probeFolder = "geospec-probe/"
	probeLimit  = 10 * time.Second
)

// s3Tree is a prefix in an S3 bucket.
type s3Tree struct {
	bucketTree
	client     *s3.Client
	name, root string
}

func openS3(u *url.URL) (*Store, error) {
	if u.Host == "" || u.Port() != "" {
		return nil, fault.Inputf("the store's URL must start with a bucket, as in s3://bucket/prefix?endpoint=https://host:port")
	}
	root := strings.Trim(u.Path, "/")
	name := strings.TrimSuffix("s3://"+u.Host+"/"+root, "/")
	client, err := s3Client(u.RawQuery)
	if err != nil {
		return nil, fault.Inputf("the store %s: %w", name, err)
	}
	bucket, err := s3blob.OpenBucket(context.Background(), client, u.Host,
		&s3blob.Options{RequestChecksumCalculation: client.Options().RequestChecksumCalculation})
	if err != nil {
		return nil, err
	}
	if root != "" {
		root += "/"
		bucket = blob.PrefixedBucket(bucket, root)
	}
	s := &Store{bucket: bucket, tree: s3Tree{bucketTree{bucket}, client, u.Host, root}, name: name, limit: probeLimit}
	if err := s.probe(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.limit = RetryLimit
	return s, nil
}

func s3Client(query string) (*s3.Client, error) {
	settings, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("its settings are not of the form name=value&name=value")
	}
	pathStyle, err := strconv.ParseBool(cmp.Or(settings.Get("use_path_style"), "false"))
	if err != nil {
		return nil, errors.New("use_path_style must be true or false")
	}
	endpoint := settings.Get("endpoint")
	if u, err := url.Parse(endpoint); endpoint != "" &&
		(err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "") {
		return nil, errors.New("its endpoint must be of the form https://host:port")
	}
	settings.Del("use_path_style")
	settings.Del("endpoint")
	config, err := gcaws.V2ConfigFromURLParams(context.Background(), settings)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		if o.BaseEndpoint != nil {
			o.Region = cmp.Or(o.Region, "us-east-1") // what servers without regions expect
		}
		o.UsePathStyle, o.Logger = pathStyle, logging.Nop{}
		// The SDK's few tries save an upload from starting over for one lost part.
		// Waiting out a failure is left to Store.retry.
		o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, firstPause)
	})
	if client.Options().Region == "" {
		return nil, errors.New("it has no region: add ?region=NAME, or set AWS_REGION")
	}
	return client, nil
}

// probe lists, writes and deletes, so that a wrong bucket or wrong credentials show at
// once. Later the same answers are retried, since they may pass.
func (s *Store) probe() error {
	return s.retry(context.Background(), "a trial write", func(t *try) error {
		_, err := s.tree.list(t, probeFolder) // first, as some servers make a bucket that is written to
		if err == nil {
			err = s.putOnce(t, probeFolder+"empty", bookkeeping, func(io.Writer) error { return nil })
		}
		if err == nil || full(err) { // a full store must open, to have its jobs deleted
			err = s.tree.remove(t, probeFolder)
		}
		switch status := s3Status(err); {
		case s3Code(err) == "NoSuchBucket":
			return final(fault.Inputf("the bucket of the store %s does not exist", s))
		case status == http.StatusUnauthorized, status == http.StatusForbidden:
			return final(fault.Inputf("the store %s refuses the credentials (%s): they must allow reading, writing, listing and deleting",
				s, s3Code(err)))
		case status == http.StatusMovedPermanently, status == http.StatusNotFound,
			status == http.StatusBadRequest && s3Code(err) != "RequestTimeout":
			return final(fault.Inputf("the store %s refuses a trial write; check its region and endpoint: %w", s, err))
		}
		return err
	})
}

// remove also drops the parts of uploads that never ended, which no listing shows.
func (b s3Tree) remove(t *try, prefix string) error {
	if err := b.bucketTree.remove(t, prefix); err != nil {
		return err
	}
	// Credentials need not allow this, nor servers support it, so a failure is no error.
	t.wait()
	pending, _ := b.client.ListMultipartUploads(t.ctx, &s3.ListMultipartUploadsInput{Bucket: &b.name, Prefix: new(b.root + prefix)})
	if pending != nil {
		for _, upload := range pending.Uploads {
			t.wait()
			_, _ = b.client.AbortMultipartUpload(t.ctx, &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: upload.Key, UploadId: upload.UploadId})
		}
	}
	return nil
}

func s3Code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

func s3Status(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

// s3Full knows the answers of servers with disks or quotas of their own.
func s3Full(err error) bool {
	return s3Status(err) == http.StatusInsufficientStorage ||
		slices.Contains([]string{"QuotaExceeded", "XMinioAdminBucketQuotaExceeded"}, s3Code(err))
}

// s3Misdirected reports answers that s3blob counts as "not found", though they say
// nothing about the object.
func s3Misdirected(err error) bool {
	return s3Code(err) == "NoSuchBucket" || s3Status(err) == http.StatusMovedPermanently
}
