package cli

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/identity"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
)

// leastQuota leaves etcd the room to recover.
const leastQuota = 16 << 20

func upCommand() *cobra.Command {
	var (
		flags  serviceFlags
		config cluster.Config
		quota  memory
	)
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
			s, err := flags.open(cmd.Context(), identity.Coordinator)
			if err != nil {
				return err
			}
			defer s.close()
			if err := configureUp(&config, &flags, s, capacity); err != nil {
				return err
			}
			if config.EtcdQuota = int64(min(quota, math.MaxInt64)); quota != 0 && quota < leastQuota {
				return fault.Inputf("--etcd-quota must be at least %s", humanize.IBytes(leastQuota))
			}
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
			select {
			case err = <-c.Exited: // etcd or the coordinator, since workers are replaced
			case <-cmd.Context().Done():
			}
			return errors.Join(err, c.Close())
		},
	}
	cmd.Flags().Var(&size.workers, "workers", "the number of worker processes")
	size.register(cmd, "each worker")
	registerJobPolicy(cmd, &config.Coordinator)
	flags.register(cmd, defaultServer)
	cmd.Flags().StringVar(&config.Data, "data", "", "keep jobs and results in this `FOLDER` (default: only while this runs)")
	cmd.Flags().Var(&quota, "etcd-quota", "the most that the jobs' records may take, such as 8GiB (default: 2GiB)")
	return cmd
}

// configureUp fills in a cluster's links, logs and workers.
func configureUp(config *cluster.Config, flags *serviceFlags, s service, capacity job.Capacity) error {
	config.Listen, config.Workers, config.Log = flags.listen, capacity.Workers, s.log
	config.Replace = cluster.Always
	onOneMachine(config, capacity)
	settings := &config.Coordinator
	settings.Transport, settings.Metrics, settings.Ready = s.transport, s.metrics, s.ready
	// Like workers that are started by hand, these have ports.
	worker := func(tls string) func(context.Context, *cluster.Cluster) error {
		return workerProcess(capacity, max(flags.level, slog.LevelWarn), membership.DefaultLease,
			"--listen=127.0.0.1:0", "--log-format="+flags.format, "--tls="+tls)
	}
	if s.transport.Etcd == nil { // no certificates
		config.RunWorker = worker("")
		return nil
	}
	settings.Transport.Etcd = nil // it is on a socket in a private folder
	files, err := secureLocalWorkers(&settings.Transport, s.log)
	config.RunWorker = func(ctx context.Context, c *cluster.Cluster) error {
		folder := filepath.Join(c.Scratch, "worker-tls")
		if err := files.Write(folder); err != nil {
			return err
		}
		return worker(folder)(ctx, c)
	}
	return err
}
