// Command protocols is wavetank with two more protocols, raft and dbft, which wrap unmodified consensus libraries.
// docs/guides/protocol.md explains them.
package main

import (
	"os"

	"github.com/wavetank/wavetank/cli"
	_ "github.com/wavetank/wavetank/examples/protocols/dbft"
	_ "github.com/wavetank/wavetank/examples/protocols/raft"
)

func main() { os.Exit(cli.Main()) }
