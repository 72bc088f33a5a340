package store_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/fault"
)

// refusing serves an empty bucket that answers every write with one of S3's errors,
// and returns its endpoint. test/s3 has the tests against a real server.
func refusing(t *testing.T, status int, code string) string {
	storetest.DummyAWS(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		} else {
			fmt.Fprint(w, "<ListBucketResult/>")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestS3RefusalsShowAtTheStart(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{http.StatusNotFound, "NoSuchBucket", "does not exist"},
		{http.StatusForbidden, "InvalidAccessKeyId", "credentials (InvalidAccessKeyId)"},
		{http.StatusMovedPermanently, "PermanentRedirect", "region"},
	} {
		_, err := store.Open("s3://bucket/a/b?use_path_style=true&endpoint=" + refusing(t, c.status, c.code))
		if !fault.IsInput(err) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "s3://bucket/a/b ") {
			t.Errorf("%s gave %v", c.code, err)
		}
	}
}

func TestAFullBucketOpensAndSaysSo(t *testing.T) {
	for code, status := range map[string]int{"XMinioStorageFull": http.StatusInsufficientStorage, "QuotaExceeded": http.StatusForbidden} {
		s := storetest.MustOpen(t, "s3://bucket?use_path_style=true&endpoint="+refusing(t, status, code))
		if err := s.WriteSaved(t.Context(), folder, "a", storetest.Bytes(nil)); !errors.Is(err, store.ErrFull) || !strings.Contains(err.Error(), code) {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func TestErrorsKeepAURLsSecrets(t *testing.T) {
	endpoint := refusing(t, http.StatusForbidden, "AccessDenied")
	host, settings := strings.TrimPrefix(endpoint, "http://"), "?use_path_style=true&endpoint="
	for _, location := range []string{
		"s3://key:hunter2@bucket" + settings + endpoint,
		"s3://key:1/hunter2@bucket" + settings + endpoint,
		"s3://bucket" + settings + "http://key:hunter2%40" + host,
		"s3://bucket" + settings + endpoint + "?token=hunter2",
		"s3://bucket" + settings + endpoint + "&secret_key=hunter2",
		"s3://bucket" + settings + endpoint + "&secret_key=%hunter2",
		"s3://bucket/%hunter2" + settings + endpoint,
		"file://key:hunter2@host" + os.DevNull,
		"unknown://key:hunter2@host",
	} {
		if _, err := store.Open(location); !fault.IsInput(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", location, err)
		}
	}
}
