package coordinator

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// filter is a part of AIP-160: clauses joined by AND, each of which is comparisons
// joined by OR. As there, OR binds more tightly.
type filter [][]comparison

type comparison struct {
	field string
	holds func(*geospecv1.Job) bool
}

var (
	andWord        = regexp.MustCompile(`\s+AND\s+`)
	orWord         = regexp.MustCompile(`\s+OR\s+`)
	comparisonText = regexp.MustCompile(`^\s*(\w+)\s*(<=|>=|!=|=|<|>)\s*(?:"([^"]*)"|'([^']*)'|([\w:.+-]+))\s*$`)
)

func parseFilter(text string) (filter, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	var f filter
	for _, clause := range andWord.Split(text, -1) {
		if strings.HasPrefix(clause, "(") && strings.HasSuffix(clause, ")") {
			clause = clause[1 : len(clause)-1]
		}
		var choices []comparison
		for _, choice := range orWord.Split(clause, -1) {
			parts := comparisonText.FindStringSubmatch(choice)
			if parts == nil {
				return nil, fault.Inputf("a filter is comparisons such as state = RUNNING, joined by AND or OR, and %q is not one", choice)
			}
			holds, err := compare(parts[1], parts[2], parts[3]+parts[4]+parts[5])
			if err != nil {
				return nil, err
			}
			choices = append(choices, comparison{parts[1], holds})
		}
		f = append(f, choices)
	}
	return f, nil
}

func compare(field, operator, value string) (func(*geospecv1.Job) bool, error) {
	var name func(*geospecv1.Job) string
	switch field {
	case "create_time":
		when, err := time.Parse(time.RFC3339, value)
		if err != nil {
			return nil, fault.Inputf(`a filter's time is written as "2030-01-31T09:00:00Z", not %q`, value)
		}
		return func(j *geospecv1.Job) bool {
			order := j.GetCreateTime().AsTime().Compare(when)
			if operator == "!=" {
				return order != 0
			}
			return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])
		}, nil
	case "state":
		const prefix = "JOB_STATE_"
		state := prefix + strings.TrimPrefix(strings.ToUpper(value), prefix)
		if geospecv1.JobState_value[state] == 0 {
			return nil, fault.Inputf("a filter's state is QUEUED, RUNNING, SUCCEEDED, FAILED or CANCELLED, not %q", value)
		}
		value, name = state, func(j *geospecv1.Job) string { return j.GetState().String() }
	case "task":
		if (*geospecv1.JobSpec)(nil).ProtoReflect().Descriptor().Oneofs().ByName("task").Fields().ByName(protoreflect.Name(value)) == nil {
			return nil, fault.Inputf("a filter's task is one such as spectrum or embed, not %q", value)
		}
		name = func(j *geospecv1.Job) string { return job.TaskName(j.GetSpec()) }
	default:
		return nil, fault.Inputf("a filter can compare state, task and create_time, not %q", field)
	}
	if operator != "=" && operator != "!=" {
		return nil, fault.Inputf("a filter compares %s with = or !=, not %s", field, operator)
	}
	return func(j *geospecv1.Job) bool { return (name(j) == value) == (operator == "=") }, nil
}

// satisfied reports whether every clause has a comparison that passes a test.
func (f filter) satisfied(test func(comparison) bool) bool {
	return !slices.ContainsFunc(f, func(clause []comparison) bool { return !slices.ContainsFunc(clause, test) })
}

func (f filter) admits(j *geospecv1.Job) bool {
	return f.satisfied(func(c comparison) bool { return c.holds(j) })
}

// admitsEnded reports whether a job that has ended might pass.
func (f filter) admitsEnded() bool {
	return slices.ContainsFunc(endStates, func(state geospecv1.JobState) bool {
		return f.satisfied(func(c comparison) bool { return c.field != "state" || c.holds(&geospecv1.Job{State: state}) })
	})
}

var endStates = []geospecv1.JobState{
	geospecv1.JobState_JOB_STATE_SUCCEEDED, geospecv1.JobState_JOB_STATE_FAILED, geospecv1.JobState_JOB_STATE_CANCELLED,
}
