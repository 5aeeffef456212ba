package main

import (
	"flag"
	"os"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

var seedCount = flag.Int("seeds", 4, "the number of random scenarios of each protocol in the tests of determinism")

func TestMain(m *testing.M) {
	os.Exit(clitest.BuildExtensionAndRunTests(m, "github.com/wavetank/wavetank/examples/protocols"))
}
