package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const filterUsage = "jobs that pass these `COMPARISONS` of state, task or create_time, joined by AND and OR"

// What becomes of a job that passes a filter, if not what was asked.
const skipped, failed = "skipped", "failed"

// handled says what became of one such job.
type handled struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// action is something to do to each of many jobs.
type action struct {
	done string // such as "deleted"

	// do returns why it has left a job as it is, or "".
	do func(ctx context.Context, j *geospecv1.Job) (left string, err error)
}

// oneOrManyCommand returns a command that takes a job's id, or else a filter.
func oneOrManyCommand(name, short, filterExample string, one func(apiCall) error, many func(apiCall) action) *cobra.Command {
	var filter string
	example := fmt.Sprintf("geospec jobs %s $id\n  geospec jobs %[1]s --filter '%s'", name, filterExample)
	cmd := apiCommand(name+" (ID | --filter COMPARISONS)", short, example, func(c apiCall) error {
		if filter == "" {
			return one(c)
		}
		return c.handleAll(filter, many(c))
	})
	cmd.Flags().StringVar(&filter, "filter", "", "in place of an ID: all the "+filterUsage)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch filtered := cmd.Flags().Changed("filter"); {
		case filtered && len(args) > 0:
			return fault.Inputf("%s takes a job's ID or --filter, not both", name)
		case filtered && strings.TrimSpace(filter) == "": // as from a variable that is not set
			return fault.Inputf("--filter is empty, and would %s every job", name)
		case !filtered && len(args) != 1:
			return fault.Inputf("%s needs one job's ID, or --filter", name)
		}
		return nil
	}
	return cmd
}

func (c apiCall) cancelling() action {
	return action{"cancelled", func(ctx context.Context, j *geospecv1.Job) (left string, err error) {
		if j.GetEndTime() == nil {
			if j, err = c.api.Cancel(ctx, j.GetId()); err != nil || j.GetState() == geospecv1.JobState_JOB_STATE_CANCELLED {
				return "", err
			}
		}
		return "it had ended: " + stateName(j), nil
	}}
}

func (c apiCall) deleting() action {
	return action{"deleted", func(ctx context.Context, j *geospecv1.Job) (string, error) {
		if j.GetEndTime() == nil {
			return "it has not ended: " + stateName(j), nil
		}
		return "", c.api.Delete(ctx, j.GetId())
	}}
}

func (c apiCall) handleAll(filter string, a action) error {
	jobs, err := c.api.Find(c.Context(), filter)
	if err != nil {
		return err
	}
	all, err := a.apply(c.Context(), jobs)
	c.show.close()
	if c.output.json {
		out := json.NewEncoder(c.OutOrStdout())
		out.SetIndent("", "  ")
		return cmp.Or(out.Encode(map[string][]handled{"jobs": all}), err)
	}
	var text summary
	counts := make(map[string]int)
	for _, h := range all {
		counts[h.Outcome]++
		text.line(h.Outcome, "%s", strings.TrimSpace(h.ID+"  "+h.Reason))
	}
	text.line("jobs", "%d: %d %s, %d skipped, %d failed", len(jobs), counts[a.done], a.done, counts[skipped], counts[failed])
	return cmp.Or(text.print(c.OutOrStdout()), err)
}

// apply goes on after a job fails, unless the command or the cluster has ended. It takes the
// newest job first, so that cancelling a running one does not start one that is to go too.
func (a action) apply(ctx context.Context, jobs []*geospecv1.Job) (all []handled, failure error) {
	all = []handled{} // which JSON does not write as null
	failures := 0
	for i := len(jobs) - 1; i >= 0; i-- {
		h := handled{ID: jobs[i].GetId(), Outcome: a.done}
		left, err := a.do(ctx, jobs[i])
		switch {
		case status.Code(err) == codes.NotFound:
			h.Outcome, h.Reason = skipped, "it was deleted meanwhile"
		case err != nil:
			h.Outcome, h.Reason = failed, err.Error()
			failures++
			failure = fmt.Errorf("%d of %d jobs could not be %s; job %s: %s", failures, len(jobs), a.done, h.ID, h.Reason)
		case left != "":
			h.Outcome, h.Reason = skipped, left
		}
		if all = append(all, h); ctx.Err() != nil || status.Code(err) == codes.Unavailable {
			return all, cmp.Or(context.Cause(ctx), err)
		}
	}
	return all, failure
}
