// Package identitytest presents certificates that geospec itself would refuse to load.
package identitytest

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/geospec/geospec/internal/cluster/identity"
)

// Authority returns a new authority.
func Authority(t testing.TB) *identity.Authority {
	t.Helper()
	authority, err := identity.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	return authority
}

// Issue returns a certificate that expires after life, which may be negative.
func Issue(t testing.TB, authority *identity.Authority, role identity.Role, life time.Duration) identity.Files {
	t.Helper()
	files, err := authority.Issue(role, time.Now().Add(life))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Presenting returns a configuration, for either end, that presents a certificate
// whatever the other end asks for, and checks nothing. Empty files present none.
func Presenting(t testing.TB, files identity.Files) *tls.Config {
	t.Helper()
	var pair tls.Certificate
	if files.Certificate != nil {
		var err error
		if pair, err = tls.X509KeyPair(files.Certificate, files.Key); err != nil {
			t.Fatal(err)
		}
	}
	return &tls.Config{
		InsecureSkipVerify:   true,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &pair, nil },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
	}
}
