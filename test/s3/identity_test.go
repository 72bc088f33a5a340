//go:build s3

package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/geospec/geospec/internal/cluster/store/storetest"
)

// testPodIdentities opens the store with only what EKS gives a pod: a token in a file,
// and where to exchange it. A server on loopback stands in for the agent and for STS.
func (s *seaweed) testPodIdentities(t *testing.T) {
	const token = "the-pods-token"
	tokenFile, expiry := filepath.Join(t.TempDir(), "token"), time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	must(t, os.WriteFile(tokenFile, []byte(token), 0o600))
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token {
		case r.Header.Get("Authorization"):
			fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, storetest.AccessKey, storetest.SecretKey, expiry)
		case r.FormValue("WebIdentityToken"):
			fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
				<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration>
				</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, storetest.AccessKey, storetest.SecretKey, expiry)
		default:
			http.Error(w, "no token", http.StatusForbidden)
		}
	}))
	defer issuer.Close()

	for name, environment := range map[string]map[string]string{
		"agent":        {"AWS_CONTAINER_CREDENTIALS_FULL_URI": issuer.URL + "/v1/credentials", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": tokenFile},
		"web identity": {"AWS_ROLE_ARN": "arn:aws:iam::111122223333:role/geospec", "AWS_WEB_IDENTITY_TOKEN_FILE": tokenFile},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AWS_ENDPOINT_URL_STS", issuer.URL)
			t.Setenv("AWS_ACCESS_KEY_ID", "")
			t.Setenv("AWS_SECRET_ACCESS_KEY", "")
			for variable, value := range environment {
				t.Setenv(variable, value)
			}
			storetest.MustOpen(t, s.location(t)+"&region=us-east-1") // which makes a trial write
		})
	}
}
