// Package browser_test opens reports in Chromium.
package browser_test

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/geospec/geospec/internal/cli"
)

// With this variable set, the test binary is geospec.
const asCommand = "GEOSPEC_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func geospec(t *testing.T, dir string, status int, args ...string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), asCommand+"=1", "GEOSPEC_SERVER=")
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: got %v, want status %d:\n%s", args, err, status, output)
	}
}

// open returns the elements that Chromium makes of a folder's report, and how many
// pixels it paints in the colour of a first series. The page is moved away from its
// folder first, since it must need nothing else.
func open(t *testing.T, folder string) (elements []*html.Node, inked int) {
	t.Helper()
	scratch := t.TempDir()
	page, picture := filepath.Join(scratch, "report.html"), filepath.Join(scratch, "page.png")
	if err := os.Rename(filepath.Join(folder, "report.html"), page); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(scratch, "profile"),
		"--window-size=900,2200", "--screenshot=" + picture, "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var complaints bytes.Buffer
	browser := exec.CommandContext(ctx, "chromium", append(args, "file://"+page)...)
	browser.Stderr = &complaints
	dom, err := browser.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &complaints)
	}
	document, err := html.Parse(bytes.NewReader(dom))
	if err != nil {
		t.Fatal(err)
	}
	for node := range document.Descendants() {
		if node.Type == html.ElementNode {
			elements = append(elements, node)
		}
	}
	return elements, countInk(t, picture)
}

func countInk(t *testing.T, path string) (inked int) {
	t.Helper()
	encoded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, b, _ := picture.At(x, y).RGBA(); r>>8 == 0x00 && g>>8 == 0x72 && b>>8 == 0xb2 {
				inked++
			}
		}
	}
	return inked
}

// texts returns the text of each element of a kind.
func texts(elements []*html.Node, tag string) (found []string) {
	for _, element := range elements {
		if element.Data != tag {
			continue
		}
		var text strings.Builder
		for node := range element.Descendants() {
			if node.Type == html.TextNode {
				text.WriteString(node.Data)
			}
		}
		found = append(found, text.String())
	}
	return found
}

func needChromium(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not on PATH; make test-browser installs it")
	}
}

func TestNamesStayText(t *testing.T) {
	needChromium(t)
	const file, first, second = "<img src=x>.csv", "</text><script>", "<b>&amp;"
	dir, edges := t.TempDir(), "source,target\n"+first+",a\na,"+second+"\n"+second+",c\nc,a\n"
	if err := os.WriteFile(filepath.Join(dir, file), []byte(edges), 0o666); err != nil {
		t.Fatal(err)
	}
	geospec(t, dir, 0, "embed", "--graph", file, "--dim", "2", "--out", ".")
	elements, inked := open(t, dir)

	for tag, want := range map[string]int{"svg": 3, "script": 0, "img": 0, "b": 0, "link": 0} {
		if got := len(texts(elements, tag)); got != want {
			t.Errorf("the page has %d %s elements, want %d", got, tag, want)
		}
	}
	if labels := strings.Join(texts(elements, "text"), "\n"); !strings.Contains(labels, first) || !strings.Contains(labels, second) {
		t.Errorf("a vertex's name is missing from the figures:\n%s", labels)
	}
	if blocks := texts(elements, "pre"); len(blocks) != 2 || !strings.Contains(blocks[0], file) || !strings.Contains(blocks[1], "'"+file+"'") {
		t.Errorf("the summary and the command do not both name the file: %q", blocks)
	}
	if inked < 50 {
		t.Errorf("only %d pixels show data", inked)
	}
}

func TestWarningComesFirst(t *testing.T) {
	needChromium(t)
	dir := t.TempDir()
	geospec(t, dir, 1, strings.Fields("sweep spectrum --model sphere --n 500 --d 4 --degree 30 --k 4 --max-iterations 2,500,1000 --out .")...)
	elements, inked := open(t, dir)
	for i, element := range elements {
		if element.Data == "body" && !strings.Contains(strings.Join(texts(elements[i+1:i+2], "p"), ""), "1 did not converge") {
			t.Errorf("the page starts with a %s element, and not with the warning", elements[i+1].Data)
		}
	}
	if inked < 50 {
		t.Errorf("only %d pixels show data", inked)
	}
}
