package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/spool"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	clockSkew     = time.Hour
)

var hostName = regexp.MustCompile(`^(\*\.)?[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// Authority signs certificates.
type Authority struct {
	files Files
	pair  tls.Certificate
}

// NewAuthority makes an authority that exists only in memory.
func NewAuthority() (*Authority, error) {
	template := &x509.Certificate{
		// Two authorities that are trusted together should not share a name.
		Subject:   pkix.Name{CommonName: "geospec authority " + rand.Text()[:8]},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().Add(authorityLife),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	files, err := sign(template, nil)
	if err != nil {
		return nil, err
	}
	files.Authority = files.Certificate
	return parseAuthority(files)
}

// OpenAuthority loads the authority in a folder, or makes one if the folder does
// not exist. It never replaces one.
func OpenAuthority(dir string) (a *Authority, made bool, err error) {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		if a, err = NewAuthority(); err != nil {
			return nil, false, err
		}
		return a, true, a.create(dir)
	}
	files, err := ReadFiles(dir)
	if err == nil {
		a, err = parseAuthority(files)
	}
	if err != nil {
		return nil, false, fault.Inputf("the authority in %s: %w", dir, err)
	}
	return a, false, nil
}

// create writes the folder whole, and fails if another process got there first.
func (a *Authority) create(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := spool.NewDraft(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := a.files.Write(draft.Path()); err != nil {
		return err
	}
	return os.Rename(draft.Path(), dir)
}

func parseAuthority(files Files) (*Authority, error) {
	pair, err := tls.X509KeyPair(files.Certificate, files.Key)
	switch {
	case err != nil:
		return nil, err
	case !pair.Leaf.IsCA:
		return nil, fmt.Errorf("%s may not sign certificates", CertificateFile)
	case time.Now().After(pair.Leaf.NotAfter):
		return nil, fmt.Errorf("%s expired on %s", CertificateFile, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return &Authority{files: files, pair: pair}, nil
}

// Expires returns the time after which none of its certificates is valid.
func (a *Authority) Expires() time.Time { return a.pair.Leaf.NotAfter }

// Issue makes a key and a certificate for a role. hosts are further DNS names and
// IP addresses, for programs that check the address.
func (a *Authority) Issue(role Role, expires time.Time, hosts ...string) (Files, error) {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: role.Name()},
		DNSNames:  []string{role.Name()},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: expires,
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if role != Client {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	for _, host := range hosts {
		switch ip := net.ParseIP(host); {
		case ip != nil:
			template.IPAddresses = append(template.IPAddresses, ip)
		case !hostName.MatchString(host):
			return Files{}, fault.Inputf("%q is neither a host name nor an IP address", host)
		default:
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if err := requireRole(template, role); err != nil {
		return Files{}, fault.Inputf("the hosts of the %s certificate: %w", role, err)
	}
	files, err := sign(template, &a.pair)
	files.Authority = a.files.Authority
	return files, err
}

// sign makes a key and its certificate, which signs itself if there is no issuer.
func sign(template *x509.Certificate, issuer *tls.Certificate) (Files, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Files{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return Files{}, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return Files{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, err
}
