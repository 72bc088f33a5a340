package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// step is a block of commands in docs/api.md, and the excerpt of their output under it.
type step struct{ commands, excerpt string }

var fence = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```")

func stepsUnder(t *testing.T, page, heading string) (steps []step) {
	t.Helper()
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range fence.FindAllStringSubmatch(section, -1) {
		if block[1] == "sh" {
			steps = append(steps, step{commands: block[2]})
		} else {
			steps[len(steps)-1].excerpt = block[2]
		}
	}
	if len(steps) == 0 {
		t.Fatalf("there are no commands under %q", heading)
	}
	return steps
}

// The commands run as they are written, but on a free port.
func TestTheWalkThroughOfTheAPI(t *testing.T) {
	const written, separator = "127.0.0.1:7433", "-- end of step --"
	if _, err := exec.LookPath("grpcurl"); err != nil {
		t.Skip("grpcurl is not on PATH")
	}
	page, err := os.ReadFile(filepath.FromSlash("../../docs/api.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, heading := range []string{"Connect without TLS", "Connect with TLS"} {
		t.Run(heading, func(t *testing.T) {
			t.Chdir(t.TempDir())
			var address, script string
			var scripted []step
			for _, s := range append(stepsUnder(t, string(page), heading), stepsUnder(t, string(page), "Walk-through")...) {
				switch args, direct := strings.CutPrefix(s.commands, "geospec "); {
				case strings.HasPrefix(args, "up ") && strings.Contains(args, written):
					address, _, _ = strings.Cut(launch(t, strings.ReplaceAll(args, written, "127.0.0.1:0")).await(t, "listening  "), ",")
				case direct:
					geospec(t, args)
				default:
					script += "{ " + strings.ReplaceAll(s.commands, written, address) + "} 2>&1\necho '" + separator + "'\n"
					scripted = append(scripted, s)
				}
			}
			outputs := strings.Split(run(t, "bash", "-c", "set -eu; trap 'exit 0' EXIT\n"+script), separator)
			for i, s := range scripted {
				if i+1 == len(outputs) {
					t.Fatalf("this failed:\n%s%s", s.commands, outputs[i])
				}
				rest := outputs[i]
				for piece := range strings.FieldsFuncSeq(s.excerpt, func(r rune) bool { return r == '\n' || r == '…' }) {
					var found bool
					if _, rest, found = strings.Cut(rest, piece); !found {
						t.Fatalf("%sdoes not print %s in its place:%s", s.commands, piece, outputs[i])
					}
				}
			}
		})
	}
}
