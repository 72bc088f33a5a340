package identity

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/spool"
)

// The files of a certificate folder, as cert-manager names them.
const (
	CertificateFile = "tls.crt"
	KeyFile         = "tls.key"
	AuthorityFile   = "ca.crt"
)

// Files is the PEM text in a certificate folder.
type Files struct{ Certificate, Key, Authority []byte }

// ReadFiles reads a certificate folder.
func ReadFiles(dir string) (Files, error) {
	var f Files
	var err error
	if f.Certificate, err = os.ReadFile(filepath.Join(dir, CertificateFile)); err != nil {
		return f, err
	}
	if f.Key, err = os.ReadFile(filepath.Join(dir, KeyFile)); err != nil {
		return f, err
	}
	f.Authority, err = os.ReadFile(filepath.Join(dir, AuthorityFile))
	return f, err
}

// Write makes or replaces a certificate folder. Each file appears whole.
func (f Files) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(
		WritePrivate(filepath.Join(dir, AuthorityFile), f.Authority),
		WritePrivate(filepath.Join(dir, KeyFile), f.Key),
		WritePrivate(filepath.Join(dir, CertificateFile), f.Certificate),
	)
}

// WritePrivate replaces a file at one stroke with one that only its owner can read.
func WritePrivate(path string, data []byte) error {
	spool.Tidy(filepath.Dir(path)) // a draft that was left may hold a key
	draft, err := spool.NewDraft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := os.WriteFile(draft.Path(), data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft.Path(), path)
}

func (f Files) equal(g Files) bool {
	return bytes.Equal(f.Certificate, g.Certificate) && bytes.Equal(f.Key, g.Key) && bytes.Equal(f.Authority, g.Authority)
}

// keys is a checked certificate and the authorities that its holder trusts.
type keys struct {
	own     tls.Certificate
	trusted *x509.CertPool
}

func (f Files) parse(roles []Role) (*keys, error) {
	// The errors of X509KeyPair name PEM block types, and never quote their content.
	own, err := tls.X509KeyPair(f.Certificate, f.Key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", CertificateFile, KeyFile, err)
	}
	k := &keys{own: own, trusted: x509.NewCertPool()}
	if !k.trusted.AppendCertsFromPEM(f.Authority) || endsMidBlock(f.Authority) {
		return nil, fmt.Errorf("%s is not a whole list of PEM certificates", AuthorityFile)
	}
	chain, err := x509.ParseCertificates(bytes.Join(own.Certificate, nil))
	if err == nil {
		err = k.verify(chain, x509.ExtKeyUsageClientAuth, roles...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", CertificateFile, err)
	}
	return k, nil
}

func endsMidBlock(text []byte) bool {
	for block := new(pem.Block); block != nil; {
		block, text = pem.Decode(text)
	}
	return bytes.Contains(text, []byte("-----"))
}

// verify checks a chain, leaf first, against the trusted authorities and the roles.
func (k *keys) verify(chain []*x509.Certificate, usage x509.ExtKeyUsage, roles ...Role) error {
	if err := requireRole(chain[0], roles...); err != nil {
		return err
	}
	options := x509.VerifyOptions{Roots: k.trusted, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// Folder is a certificate folder in use. Each handshake reads it again, so that
// a renewal needs no restart and no watcher.
type Folder struct {
	dir   string
	read  func() (Files, error)
	roles []Role
	log   *slog.Logger

	mu        sync.Mutex
	files     Files
	keys      *keys
	complaint string // the last that was logged
}

// Open loads a folder whose certificate must be valid now, and of one of the roles.
func Open(dir string, log *slog.Logger, roles ...Role) (*Folder, error) {
	f := &Folder{dir: dir, read: func() (Files, error) { return ReadFiles(dir) }, roles: roles, log: log}
	if _, err := f.load(); err != nil {
		return nil, fault.Inputf("the certificate folder %s: %w", dir, err)
	}
	return f, nil
}

// Hold is [Open] for files that are only in memory.
func (f Files) Hold(log *slog.Logger, role Role) (*Folder, error) {
	folder := &Folder{read: func() (Files, error) { return f, nil }, roles: []Role{role}, log: log}
	_, err := folder.load()
	return folder, err
}

func (f *Folder) load() (changed bool, err error) {
	files, err := f.read()
	if err != nil || (f.keys != nil && files.equal(f.files)) {
		return false, err
	}
	k, err := files.parse(f.roles)
	if err != nil {
		return false, err
	}
	f.files, f.keys = files, k
	return true, nil
}

// current returns the last keys that were sound: a folder caught half way through
// a renewal changes nothing.
func (f *Folder) current() *keys {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, err := f.load()
	if changed {
		f.complaint = ""
		f.log.Info("loaded new certificates", "folder", f.dir, "expires", f.keys.own.Leaf.NotAfter)
	} else if err != nil && err.Error() != f.complaint {
		f.complaint = err.Error()
		f.log.Warn("keeping the previous certificates", "folder", f.dir, "cause", err)
	}
	return f.keys
}

// Certificate returns the certificate that the next handshake would present.
func (f *Folder) Certificate() *x509.Certificate { return f.current().own.Leaf }
