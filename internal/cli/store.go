package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
)

// etcdPatience is how long a command waits for etcd's first answer.
const etcdPatience = 10 * time.Second

// storeCommand opens the store, and etcd if it is named, for whichever of its commands runs.
func storeCommand() *cobra.Command {
	access := &storeAccess{}
	cmd := &cobra.Command{
		Use:     "store",
		Short:   "Look after a cluster's store",
		Example: "  geospec store verify --store /srv/geospec --etcd 127.0.0.1:2379",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.Inputf("store needs a command: see \"geospec store --help\"")
		},
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if err := cmd.Root().PersistentPreRunE(cmd, args); err != nil || cmd.HasSubCommands() {
				return err
			}
			return access.open(cmd)
		},
		PersistentPostRunE: func(*cobra.Command, []string) error { return access.close() },
	}
	access.register(cmd)
	cmd.AddCommand(storeVerifyCommand(access), storeRecoverCommand(access))
	return cmd
}

// storeAccess reaches a cluster's store and etcd directly, as a coordinator does.
type storeAccess struct {
	security  securityFlags
	location  string
	endpoints []string
	json      bool

	store *store.Store
	etcd  *clientv3.Client // nil without --etcd
}

func (a *storeAccess) register(cmd *cobra.Command) {
	a.security.register(cmd)
	flags := cmd.PersistentFlags()
	flags.AddFlagSet(cmd.Flags())
	flags.StringVar(&a.location, "store", "", "the cluster's folder, or file:// or s3:// `URL`; for \"geospec up --data DIR\" it is DIR/store")
	flags.StringSliceVar(&a.endpoints, "etcd", nil, "etcd's `ENDPOINTS`, separated by commas")
	flags.BoolVar(&a.json, "json", false, "print JSON")
}

// open never makes the store's folder, as a coordinator would.
func (a *storeAccess) open(cmd *cobra.Command) (err error) {
	if a.location == "" {
		return fault.Inputf("--store is required")
	}
	if folder := strings.TrimPrefix(a.location, "file://"); !strings.Contains(folder, "://") {
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			return fault.Inputf("the store %s does not exist", folder)
		}
	} else if err := refusePassword("store", a.location); err != nil {
		return err
	}
	if a.security.cmd = cmd; len(a.endpoints) > 0 {
		if a.etcd, err = a.connect(); err != nil {
			return err
		}
	}
	a.store, err = store.Open(a.location)
	return err
}

func (a *storeAccess) connect() (*clientv3.Client, error) {
	if err := cmp.Or(refusePassword("etcd", strings.Join(a.endpoints, ",")), a.security.admit("etcd", a.endpoints...)); err != nil {
		return nil, err
	}
	transport, _, err := a.security.transport(identity.Coordinator, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	if err := secureEtcd(&transport, a.endpoints); err != nil {
		return nil, err
	}
	return membership.Connect(a.endpoints, transport.Etcd)
}

// awaitEtcd fails if etcd does not answer, which later calls would wait out without end.
func (a *storeAccess) awaitEtcd(ctx context.Context) error {
	ctx, done := context.WithTimeoutCause(ctx, etcdPatience, errors.New("etcd does not answer"))
	defer done()
	_, _, err := membership.List(ctx, a.etcd)
	return err
}

func (a *storeAccess) close() error {
	if a.etcd != nil {
		_ = a.etcd.Close() // every call on it has been answered
	}
	return a.store.Close()
}
