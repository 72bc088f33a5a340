package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/identity"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/membership"
)

func upCommand() *cobra.Command {
	var (
		flags  serviceFlags
		config cluster.Config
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
			configureUp(&config, &flags, s, capacity)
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
	return cmd
}

// configureUp fills in a cluster's links, logs and workers.
func configureUp(config *cluster.Config, flags *serviceFlags, s service, capacity job.Capacity) {
	config.Listen, config.Workers, config.Log = flags.listen, capacity.Workers, s.log
	config.Replace = cluster.Always
	onOneMachine(config, capacity)
	settings := &config.Coordinator
	settings.Transport, settings.Metrics, settings.Ready = s.transport, s.metrics, s.ready
	config.RunWorker = workerProcess(capacity, max(flags.level, slog.LevelWarn), membership.DefaultLease, "--log-format="+flags.format)
	if s.transport.Etcd != nil { // etcd and the workers are on private sockets, and need no certificates
		settings.Transport.Etcd, settings.Transport.ToWorker = nil, nil
	}
}
