package main

import (
	"strings"
	"testing"
)

func TestAFilterCancelsAndDeletesManyJobs(t *testing.T) {
	_, address := up(t, "--workers 1 --threads 1")
	server := " --server " + address
	const small = "generate --model sphere --n 100 --d 8 --degree 5 --detach"
	done, waiting := geospec(t, small+server), geospec(t, small+" --min-workers 2"+server)
	geospec(t, "jobs watch "+done+server)

	for _, refused := range []string{"delete --filter=", "cancel --filter=", "delete " + done + " --filter task=generate", "delete", "cancel --filter colour=red"} {
		if status, output := launch(t, "jobs "+refused+server).finish(t); status != 2 {
			t.Errorf("jobs %s gave status %d: %s", refused, status, output)
		}
	}
	for _, step := range []struct{ command, want string }{
		{"cancel --filter task=embed --json", `{ "jobs": [] }`},
		{"cancel --filter state=succeeded", "skipped " + done + " it had ended: succeeded jobs 1: 0 cancelled, 1 skipped, 0 failed"},
		{"delete --filter task=generate", "skipped " + waiting + " it has not ended: queued deleted " + done + " jobs 2: 1 deleted, 1 skipped, 0 failed"},
		{"cancel --filter task=generate --json", `{ "jobs": [ { "id": "` + waiting + `", "outcome": "cancelled" } ] }`},
		{"delete --filter state=cancelled", "deleted " + waiting + " jobs 1: 1 deleted, 0 skipped, 0 failed"},
		{"list", "ID STATE CREATED TASK SOURCE"},
	} {
		if got := strings.Join(strings.Fields(geospec(t, "jobs "+step.command+server)), " "); got != step.want {
			t.Errorf("jobs %s printed %q, not %q", step.command, got, step.want)
		}
	}
}
