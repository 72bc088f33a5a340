package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/geospec/geospec/internal/engine"
)

// TestTranscripts plays the files in testdata, and with -rewrite renews their decisions. Each
// command starts afresh, and each line of its input is an event or a worker.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := script{t, d}
			var answer func(words []string) string
			switch d.Cmd {
			case "deal":
				return s.deal()
			case "recover":
				answer = s.recovery()
			case "build":
				answer = s.build
			case "solve":
				answer = s.solver()
			default:
				t.Fatalf("%s: unknown command", d.Pos)
			}
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				fmt.Fprintf(&out, "%-24s => %s\n", line, answer(strings.Fields(line)))
			}
			return out.String()
		})
	})
}

type script struct {
	*testing.T
	*datadriven.TestData
}

func (s script) number(word string) float64 {
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		s.T.Fatalf("%s: %v", s.Pos, err)
	}
	return x
}

// arg returns a number from the command, or 0.
func (s script) arg(key string) float64 {
	for _, arg := range s.CmdArgs {
		if arg.Key == key {
			return s.number(arg.Vals[0])
		}
	}
	return 0
}

var (
	causes  = map[string]Cause{"final": Final, "moved": Moved, "diverged": Diverged, "leader-lost": LeaderLost, "fault": Fault, "link": Fault}
	changes = map[string]Change{"grown": Grown, "shrunk": Shrunk}
	steps   = map[Step]string{GoOn: "go on", Save: "save", Move: "move"}
)

func (s script) recovery() func([]string) string {
	r := NewRecovery(uint32(s.arg("setbacks")))
	return func(words []string) string {
		cause, ends := causes[words[0]]
		switch {
		case words[0] == "link":
			return describe(r.After(End{cause, words[1], words[2]}), r)
		case ends:
			return describe(r.After(End{Cause: cause}), r)
		case words[0] == "building":
			r.Building(s.number(words[1]))
		case words[0] == "built":
			r.Built()
		case words[0] == "saved":
			r.Saved()
		default:
			return "unknown event"
		}
		return fmt.Sprint("setbacks: ", r.Setbacks)
	}
}

func describe(next Next, r *Recovery) string {
	switch {
	case next.Finish:
		return "finish"
	case next.GiveUp:
		return "give up"
	case !next.Recovers:
		return "next attempt"
	}
	text := fmt.Sprint("setback ", r.Setbacks, ": ")
	if next.StartOver {
		text += "drop the checkpoints, "
	}
	if next.Bench != "" {
		text += fmt.Sprintf("bench %s for %v, ", next.Bench, next.BenchFor)
	}
	return text + fmt.Sprint("recover after ", next.Pause)
}

func (s script) build(words []string) string {
	return steps[WhileBuilding(changes[words[0]], slices.Contains(words, "settled"), s.HasArg("join"))]
}

// solver takes events that begin with the seconds since the start.
func (s script) solver() func([]string) string {
	at := func(seconds float64) time.Time { return time.UnixMilli(int64(1000 * seconds)) }
	pace, bytes := NewPace(at(0), time.Duration(s.arg("every"))*time.Second), 1e6*s.arg("megabytes")
	return func(words []string) string {
		now, text := s.number(words[0]), ""
		point := SafePoint{Change: changes[words[1]], Outgrown: words[1] == "outgrown", Unsaved: !slices.Contains(words, "restored")}
		if point.Due = pace.Due(at(now), bytes, 1); point.Step() == Save {
			pace.Took(at(now), at(now+s.arg("takes")), bytes)
			point.Unsaved, text = false, "save, "
		}
		return text + steps[point.Step()]
	}
}

// deal reads a line for each worker, with a mark for each shard: x if it owned and has the
// shard, o if it only owned it. It answers by rank, with where each owned shard comes from: a
// worker, or + if it must be built.
func (s script) deal() string {
	var (
		names  []string
		held   []Held
		layout engine.Layout
	)
	for line := range strings.SplitSeq(s.Input, "\n") {
		words, h := strings.Fields(line), Held{}
		for shard, mark := range words[1] {
			if mark != '.' {
				h.Owned = append(h.Owned, shard)
			}
			if mark == 'x' {
				h.Built = append(h.Built, shard)
			}
		}
		if names, held = append(names, words[0]), append(held, h); !slices.Contains(words, "donor") {
			layout = engine.Balance(256*len(words[1]), len(held), nil)
		}
	}
	d := Deal(layout, held, Graph{Known: s.HasArg("known"), Inherited: s.HasArg("inherited"), Merged: s.HasArg("file")})
	var out strings.Builder
	for rank, worker := range d.Order {
		marks := slices.Repeat([]string{"."}, len(d.Holders))
		for _, shard := range layout.Shards(rank) {
			if marks[shard] = "+"; d.Holders[shard] != engine.Nobody {
				marks[shard] = names[d.Order[d.Holders[shard]]]
			}
		}
		fmt.Fprintln(&out, names[worker], strings.Join(marks, ""))
	}
	return out.String() + fmt.Sprintf("whole: %t, figures known: %t\n", d.Whole, d.Known)
}
