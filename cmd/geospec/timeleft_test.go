package main

import (
	"strings"
	"syscall"
	"testing"
)

func TestTheFirstLineOfProgressHasTheTimeLeft(t *testing.T) {
	_, address := up(t, "--workers 1 --threads 1")
	server := " --server " + address
	firstLine := func(command, want string) {
		t.Helper()
		p := launch(t, command)
		if line := p.await(t, "building the graph"); !strings.Contains(line, want) {
			t.Errorf("%s first showed %q", command, line)
		}
		p.signal(t, syscall.SIGINT)
		p.finish(t)
	}
	for _, place := range []string{"", " --workers 2", server} {
		firstLine(endless+place, " left")
	}
	firstLine("sweep "+endless+" --seeds 3", " left in the sweep")

	id := geospec(t, endless+" --detach"+server)
	firstLine("jobs watch "+id+server, " left")
	if state := geospec(t, "jobs get "+id+server); !strings.Contains(state, " left") {
		t.Errorf("the job is:\n%s", state)
	}
	geospec(t, "jobs cancel "+id+server)
}
