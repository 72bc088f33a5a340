package cli

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/fault"
)

const (
	authorityFolder = "authority"
	secretsFile     = "secrets.yaml"

	secretManifest = `---
apiVersion: v1
kind: Secret
metadata:
  name: %s-tls
  namespace: %q
type: kubernetes.io/tls
data:
  tls.crt: %s
  tls.key: %s
  ca.crt: %s
`
)

type certsFlags struct {
	out, namespace   string
	hosts, etcdHosts []string
	days             count
}

func certsCommand() *cobra.Command {
	f := certsFlags{days: 365}
	cmd := &cobra.Command{
		Use:   "certs --out FOLDER",
		Short: "Make or renew a cluster's certificates and Kubernetes secrets",
		Long: `certs writes a folder for each role (client, coordinator, worker, etcd), to give to
--tls, and the same as Kubernetes secrets in ` + secretsFile + `. The first run makes the
authority in FOLDER/` + authorityFolder + `; later runs keep it, and renew the rest.`,
		Example: `  geospec certs --out certs --host geospec.example.org
  kubectl apply --server-side -f certs/secrets.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the `FOLDER` to write to")
	flags.StringSliceVar(&f.hosts, "host", nil, "further `NAMES` or IP addresses of the coordinators, for clients such as grpcurl (default: as before)")
	flags.StringSliceVar(&f.etcdHosts, "etcd-host", nil, "further `NAMES` or IP addresses of etcd's members, which check each other's (default: as before)")
	flags.Var(&f.days, "days", "the days for which the certificates are valid")
	flags.StringVar(&f.namespace, "namespace", "geospec", "the Kubernetes `NAMESPACE` of the secrets")
	return cmd
}

func (f *certsFlags) run(cmd *cobra.Command) error {
	if f.out == "" || f.days == 0 {
		return fault.Inputf("certs needs --out FOLDER, and --days of at least 1")
	}
	authorityDir := filepath.Join(f.out, authorityFolder)
	if err := f.refuseOrphans(authorityDir); err != nil {
		return err
	}
	authority, made, err := identity.OpenAuthority(authorityDir)
	if err != nil {
		return err
	}
	expires := time.Now().AddDate(0, 0, int(f.days))
	if expires.After(authority.Expires()) {
		expires = authority.Expires()
	}

	// Nothing is replaced until every certificate has been issued.
	issued := map[identity.Role]identity.Files{}
	for _, role := range identity.Roles() {
		if issued[role], err = authority.Issue(role, expires, f.hostsOf(cmd, role)...); err != nil {
			return err
		}
	}
	var text summary
	var secrets bytes.Buffer
	verb := "kept"
	if made {
		verb = "new"
	}
	text.line("authority", "%s (%s), until %s; keep it off the cluster", authorityDir, verb, authority.Expires().Format(time.DateOnly))
	for _, role := range identity.Roles() {
		files, dir, encode := issued[role], filepath.Join(f.out, string(role)), base64.StdEncoding.EncodeToString
		if err := files.Write(dir); err != nil {
			return err
		}
		fmt.Fprintf(&secrets, secretManifest, role.Name(), f.namespace, encode(files.Certificate), encode(files.Key), encode(files.Authority))
		text.line(string(role), "%s, until %s", dir, expires.Format(time.DateOnly))
	}
	path := filepath.Join(f.out, secretsFile)
	if err := identity.WritePrivate(path, secrets.Bytes()); err != nil {
		return err
	}
	text.line("secrets", "%s", path)
	return text.print(cmd.OutOrStdout())
}

// refuseOrphans keeps a renewal whose authority is elsewhere from making a new one,
// which the running cluster would not trust.
func (f *certsFlags) refuseOrphans(authorityDir string) error {
	if _, err := identity.ReadFiles(authorityDir); err == nil {
		return nil
	}
	for _, role := range identity.Roles() {
		if _, err := identity.ReadFiles(filepath.Join(f.out, string(role))); err == nil {
			return fault.Inputf("%s has certificates but no whole authority: put %s back to renew them, or use an empty folder", f.out, authorityDir)
		}
	}
	return nil
}

// hostsOf returns a role's names besides the one that carries the role.
func (f *certsFlags) hostsOf(cmd *cobra.Command, role identity.Role) []string {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	switch {
	case role == identity.Coordinator && cmd.Flags().Changed("host"):
		hosts = append(hosts, f.hosts...)
	case role == identity.Etcd && cmd.Flags().Changed("etcd-host"):
		hosts = append(hosts, f.etcdHosts...)
	case role == identity.Coordinator, role == identity.Etcd:
		hosts = append(hosts, hostsIn(filepath.Join(f.out, string(role)))...)
	default:
		return nil
	}
	if role == identity.Etcd {
		hosts = append(hosts, "*."+role.Name()) // the members under their headless service
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == role.Name() })
}

// hostsIn returns the names in a folder's certificate, if it has one.
func hostsIn(dir string) []string {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, identity.CertificateFile), filepath.Join(dir, identity.KeyFile))
	if err != nil {
		return nil
	}
	hosts := pair.Leaf.DNSNames
	for _, ip := range pair.Leaf.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}
