package integration

import (
	"os"
	"testing"

	// The test cache does not track the binary that TestMain builds. This import makes its source an input of the tests.
	_ "github.com/wavetank/wavetank/cli"
	"github.com/wavetank/wavetank/internal/clitest"
)

func TestMain(m *testing.M) {
	os.Exit(clitest.BuildBinaryAndRunTests(m))
}
