package rl

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/rl/internal/kernel"
)

// The expected digest was recorded on amd64. Any change to the arithmetic changes it, and the bundled policies must then be
// retrained.
func TestTrainedWeightsAreBitIdentical(t *testing.T) {
	const expectedDigest = "a11303fc2bf95a5b"
	for _, impl := range kernel.Implementations {
		learner := newTestLearner(t, newFullSettings())
		learner.network.kernel = &impl
		policy := trainForFiveEpisodes(learner)

		actualDigest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, policy.Layers)))
		if actualDigest != expectedDigest {
			t.Errorf("%s: the digest of the weights is %s, expected %s", impl.Name, actualDigest, expectedDigest)
		}
	}
}

// The expected digest was recorded on amd64.
func TestFixedPointOutputsAreBitIdentical(t *testing.T) {
	const expectedDigest = "70cb1d2bdfeacb0f"
	infinity := float32(math.Inf(1))
	edgeValues := []float32{
		0, 1e-45, 0.5 / FixedPointOne, -1.5 / FixedPointOne, // underflow and rounding ties
		32767.99, -32768, 1e10, math.MaxFloat32, -math.MaxFloat32, // saturation
		infinity, -infinity, float32(math.NaN()),
	}

	hasher := sha256.New()
	random := keyed.New(2, "edges").Stream()
	for _, settings := range []Settings{newBasicSettings(), newFullSettings()} {
		actor := mustNewFixedPointActor(t, trainForFiveEpisodes(newTestLearner(t, settings)))
		for range 10_000 {
			state := generateState(random, testFeatureCount)
			for range random.IntN(testFeatureCount + 1) {
				feature := random.IntN(testFeatureCount)
				state[feature] = edgeValues[random.IntN(len(edgeValues))]
			}
			fmt.Fprint(hasher, actor.ComputeQValues(state))
		}
	}

	actualDigest := fmt.Sprintf("%.8x", hasher.Sum(nil))
	if actualDigest != expectedDigest {
		t.Errorf("the digest of the Q-values is %s, expected %s", actualDigest, expectedDigest)
	}
}

// This test runs the tests of rl and of its kernel whose names end in AreBitIdentical under qemu-aarch64.
func TestDeterminismHoldsOnEmulatedARM64(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("on arm64 the other tests run NEON natively")
	}
	emulatorPath := testenv.RequireTool(t, "qemu-aarch64")
	command := exec.Command("go", "test", "-vet=off", "-exec", emulatorPath, "-v", "-run", "AreBitIdentical$", "./...")
	command.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	output, err := command.CombinedOutput()

	const expectedOutput = "PASS: TestImplementationsAreBitIdentical/neon"
	if err != nil || !strings.Contains(string(output), expectedOutput) {
		t.Fatalf("go test returned %v, expected success and the line %q in its output:\n%s", err, expectedOutput, output)
	}
}
