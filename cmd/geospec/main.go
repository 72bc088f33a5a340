// Geospec finds the spectra and geometry of huge sparse graphs, in one process or
// on a cluster. Run "geospec --help" for its commands.
package main

import (
	"os"

	"github.com/geospec/geospec/internal/cli"
)

func main() { os.Exit(cli.Main()) }
