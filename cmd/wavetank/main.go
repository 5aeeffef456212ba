package main

import (
	"os"

	"github.com/wavetank/wavetank/cli"
)

func main() {
	os.Exit(cli.Main())
}
