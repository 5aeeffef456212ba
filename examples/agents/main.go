// Command agents is wavetank with one more trust model and one more defense controller.
// Copy this directory into a module of your own: docs/guides/agents.md shows how.
package main

import (
	"os"

	"github.com/wavetank/wavetank/cli"
)

func main() { os.Exit(cli.Main()) }
