package storetest

import (
	"os"
	"strings"
	"testing"
)

// The credentials that DummyAWS sets.
const (
	AccessKey = "geospec-test"
	SecretKey = "geospec-test-secret"
)

// DummyAWS replaces the AWS settings of the process and its children for one test,
// so that no client finds real credentials or looks for a metadata service.
func DummyAWS(t testing.TB) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}
