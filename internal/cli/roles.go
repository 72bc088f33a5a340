package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/membership"
	"github.com/geospec/geospec/worker"
)

const defaultServer = "127.0.0.1:7433"

// roleFlags are those that a coordinator and a worker share.
type roleFlags struct {
	etcd          []string
	store, listen string
	level         slog.Level
	lease         time.Duration
}

func (f *roleFlags) register(cmd *cobra.Command, listen string) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.etcd, "etcd", nil, "etcd's `ENDPOINTS`, separated by commas")
	flags.StringVar(&f.store, "store", "", "the folder or file:// `URL` that the whole cluster shares")
	flags.StringVar(&f.listen, "listen", listen, "the `ADDRESS` to serve on. Whoever can reach it can use the cluster")
	flags.DurationVar(&f.lease, "lease", membership.DefaultLease, "how long this process may be silent before it counts as lost")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: info, warn or error")
}

func (f *roleFlags) open(ctx context.Context) (net.Listener, *slog.Logger, error) {
	if len(f.etcd) == 0 || f.store == "" {
		return nil, nil, fault.Inputf("--etcd and --store are required; \"geospec up\" needs neither")
	}
	if f.lease < 2*time.Second {
		return nil, nil, fault.Inputf("--lease must be at least 2s, not %s", f.lease)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	return listener, newLogger(f.level), fault.Input(err)
}

func newLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

// registerJobPolicy adds the flags that say how a coordinator treats jobs.
func registerJobPolicy(cmd *cobra.Command, config *coordinator.Config) {
	flags := cmd.Flags()
	flags.DurationVar(&config.Retain, "retain", 0, "delete a job this long after it ends (default: keep it)")
	flags.DurationVar(&config.CheckpointEvery, "checkpoint-every", 0, "save a job's work this often (default: as often as 4% of its time pays for)")
}

func coordinatorCommand() *cobra.Command {
	var (
		flags  roleFlags
		config coordinator.Config
	)
	cmd := &cobra.Command{
		Use:     "coordinator",
		Short:   "Serve the API and run jobs on the workers",
		Example: "  geospec coordinator --etcd 127.0.0.1:2379 --store /srv/geospec",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, log, err := flags.open(cmd.Context())
			if err != nil {
				return err
			}
			log.Info("listening", "address", listener.Addr())
			config.Etcd, config.Store, config.Log, config.Lease = flags.etcd, flags.store, log, flags.lease
			return coordinator.Run(cmd.Context(), listener, config)
		},
	}
	flags.register(cmd, defaultServer)
	registerJobPolicy(cmd, &config)
	cmd.Flags().StringVar(&config.Advertise, "advertise", "", "the `ADDRESS` at which other coordinators reach this one (default: from --listen)")
	return cmd
}

func workerCommand() *cobra.Command {
	var (
		flags              roleFlags
		size               localFlags
		advertise, scratch string
	)
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Hold shards and compute on them",
		Example: "  geospec worker --etcd 127.0.0.1:2379 --store /srv/geospec --memory 16GB",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			capacity, err := size.capacity()
			if err != nil {
				return err
			}
			listener, log, err := flags.open(ctx)
			if err != nil {
				return err
			}
			if tcp, ok := listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() && advertise == "" {
				host, err := os.Hostname()
				if err != nil {
					return errors.Join(err, listener.Close())
				}
				advertise = net.JoinHostPort(host, fmt.Sprint(tcp.Port))
			}
			if scratch != "" {
				var finish func()
				ctx, finish = followParent(ctx, scratch)
				defer finish()
			}
			return worker.Run(ctx, listener, worker.Config{
				Etcd: flags.etcd, Store: flags.store, Advertise: advertise,
				Threads: capacity.Threads, Memory: capacity.Bytes, Log: log, Lease: flags.lease,
			})
		},
	}
	flags.register(cmd, "127.0.0.1:0")
	size.register(cmd, "this worker")
	cmd.Flags().StringVar(&advertise, "advertise", "", "the `ADDRESS` at which others reach this worker (default: from --listen)")
	cmd.Flags().StringVar(&scratch, parentFlag, "", "")
	cmd.Flags().Lookup(parentFlag).Hidden = true
	return cmd
}

func upCommand() *cobra.Command {
	var config cluster.Config
	size := localFlags{workers: 1}
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run etcd, a coordinator and workers on this machine until interrupted",
		Example: `  geospec up --workers 2 --data ~/geospec-data
  geospec spectrum --server 127.0.0.1:7433 --graph network.mtx    # in another terminal`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			capacity, err := size.capacity()
			if err != nil {
				return err
			}
			config.Workers, config.Log = capacity.Workers, newLogger(slog.LevelInfo)
			config.RunWorker = workerProcess(capacity, slog.LevelWarn, membership.DefaultLease)
			c, err := cluster.Start(cmd.Context(), config)
			if err != nil {
				return err
			}
			var text summary
			text.line("listening", "%s, with %s", c.Address, counted(uint32(config.Workers), "worker", ""))
			text.line("etcd", "%s", c.Etcd)
			text.line("store", "%s", c.Store)
			if config.Data == "" {
				text.line("", "jobs and results last until this command ends; --data FOLDER keeps them")
			}
			if err := text.print(cmd.OutOrStdout()); err != nil {
				return errors.Join(err, c.Close())
			}
			for {
				select {
				case err := <-c.Exited:
					config.Log.Error("part of the cluster has stopped", "cause", err)
				case <-cmd.Context().Done():
					return c.Close()
				}
			}
		},
	}
	cmd.Flags().Var(&size.workers, "workers", "the number of worker processes")
	size.register(cmd, "each worker")
	registerJobPolicy(cmd, &config.Coordinator)
	cmd.Flags().StringVar(&config.Listen, "listen", defaultServer, "the `ADDRESS` to serve on. Whoever can reach it can use the cluster")
	cmd.Flags().StringVar(&config.Data, "data", "", "keep jobs and results in this `FOLDER` (default: only while this runs)")
	return cmd
}
