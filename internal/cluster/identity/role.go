// Package identity issues and loads the certificates of a cluster, and decides
// what the holder of each may do.
//
// A certificate's role is one of its DNS names. Peers check the role and not the
// address, which changes with every pod.
package identity

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
)

// Role is a part in a cluster.
type Role string

// The roles.
const (
	Client      Role = "client"
	Coordinator Role = "coordinator"
	Worker      Role = "worker"
	Etcd        Role = "etcd"
)

// Roles lists them all.
func Roles() []Role { return []Role{Client, Coordinator, Worker, Etcd} }

// Name returns the DNS name that carries the role.
func (r Role) Name() string { return "geospec-" + string(r) }

// rolesAmong matches whole names: a wildcard grants no role.
func rolesAmong(names []string) []Role {
	return slices.DeleteFunc(Roles(), func(role Role) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, role.Name()) })
	})
}

// requireRole refuses a certificate unless it has exactly one role, which is allowed.
func requireRole(certificate *x509.Certificate, allowed ...Role) error {
	switch held := rolesAmong(certificate.DNSNames); {
	case len(held) == 0:
		return fmt.Errorf("it has no role: it needs the DNS name %s", allowed[0].Name())
	case len(held) > 1:
		return fmt.Errorf("it has the roles %v, and may have only one", held)
	case !slices.Contains(allowed, held[0]):
		return fmt.Errorf("it has the role %s, not %s", held[0], allowed[0])
	}
	return nil
}
