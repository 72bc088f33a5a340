package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/verify"
)

func storeVerifyCommand(access *storeAccess) *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check every object, and list what is damaged or has no record",
		Long: `Check every object in the store, and list what is damaged, missing or has no
record. It changes nothing, and the cluster may be running. Without --etcd it goes by
the copies of finished jobs' records in the store. The exit status is 1 if anything is
damaged or missing.`,
		Example: `  geospec store verify --store /srv/geospec --etcd 127.0.0.1:2379
  geospec store verify --store ~/geospec-data/store    # of "geospec up --data"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return verifyStore(cmd, access) },
	}
}

func verifyStore(cmd *cobra.Command, access *storeAccess) error {
	var table *records.Table
	if access.etcd != nil {
		if err := access.awaitEtcd(cmd.Context()); err != nil {
			return err
		}
		table = records.View(access.etcd)
	}
	report, err := verify.Store(cmd.Context(), access.store, table)
	if err != nil {
		return err
	}
	if access.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		err = verifySummary(report).print(cmd.OutOrStdout())
	}
	if lost := len(report.Damaged) + len(report.Missing); err == nil && lost > 0 {
		err = fmt.Errorf("the store has %s", counted(uint32(lost), "damaged or missing object", ""))
	}
	return err
}

func verifySummary(report *verify.Report) *summary {
	text := &summary{}
	text.line("sound", "%s", counted(uint32(report.Sound), "object", ""))
	if count := len(report.Unchecked); count > 0 {
		text.line("unchecked", "%s without checksums, which --json lists", counted(uint32(count), "object", ""))
	}
	for _, folder := range report.NoRecord {
		text.line("no record", "%s", folder)
	}
	for _, finding := range report.Damaged {
		text.line("damaged", "%s", finding.Cause)
	}
	for _, finding := range report.Missing {
		text.line("missing", "%s", finding.Cause)
	}
	return text
}
