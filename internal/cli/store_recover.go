package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/reindex"
	"github.com/geospec/geospec/internal/fault"
)

func storeRecoverCommand(access *storeAccess) *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Give the finished jobs in the store their records again",
		Long: `Give the finished jobs in the store their records again, after etcd was lost or
restored from a backup. It changes nothing in the store, and may be repeated.`,
		Example: `  geospec store recover --store /srv/geospec --etcd 127.0.0.1:2379
  geospec store recover --data ~/geospec-data    # while "geospec up" is stopped`,
		Args: cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if data != "" && (access.location != "" || len(access.endpoints) > 0) || data == "" && len(access.endpoints) == 0 {
				return fault.Inputf("recover needs --store and --etcd, or else --data")
			}
			if data != "" {
				access.location = filepath.Join(data, "store")
			}
			return cmd.Parent().PersistentPreRunE(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if data == "" {
				return recoverJobs(cmd, access)
			}
			return cluster.WithRecords(cmd.Context(), data, func(ctx context.Context, endpoint string) (err error) {
				if access.etcd, err = membership.Connect([]string{endpoint}, nil); err != nil {
					return err
				}
				cmd.SetContext(ctx)
				return recoverJobs(cmd, access)
			})
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "the `FOLDER` of a \"geospec up --data\" that is not running, in place of --store and --etcd")
	return cmd
}

func recoverJobs(cmd *cobra.Command, access *storeAccess) error {
	if err := access.awaitEtcd(cmd.Context()); err != nil {
		return err
	}
	report, err := reindex.Jobs(cmd.Context(), access.etcd, access.store)
	if err != nil {
		return err
	}
	if access.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		var text summary
		text.line("recovered", "%s", counted(uint32(len(report.Recovered)), "job", ""))
		text.line("known", "%s that etcd already had", counted(uint32(report.Known), "job", ""))
		for _, id := range report.Unfinished {
			text.line("unfinished", "%s has no stored record, and is left as it is", id)
		}
		for _, id := range slices.Sorted(maps.Keys(report.Unreadable)) {
			text.line("unreadable", "%s", report.Unreadable[id])
		}
		err = text.print(cmd.OutOrStdout())
	}
	if err == nil && len(report.Unreadable) > 0 {
		err = fmt.Errorf("%s could not be recovered", counted(uint32(len(report.Unreadable)), "job", ""))
	}
	return err
}
