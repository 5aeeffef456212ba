package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/rl"
)

// newPolicyShell returns a shell whose directory has a small trust policy, t/policy.json, and two key pairs:
// a.key with a.pub, and b.key with b.pub.
func newPolicyShell(t *testing.T) *clitest.Shell {
	t.Helper()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 4, consensus: pbft, duration: 30 rounds}")
	shell.RequireSuccess("wavetank run s.yaml --engine memory --out r; wavetank train trust r --episodes 1 --out t")
	shell.RequireSuccess("wavetank policy keygen a; wavetank policy keygen b")
	return shell
}

// findBundledPolicyPath returns the absolute path of the source file of the bundled defense policy.
func findBundledPolicyPath(t *testing.T) string {
	t.Helper()
	return filepath.Join(testenv.FindRepositoryRoot(t), "defenseagent/policies/dqn.json")
}

func TestPolicyVerifyChecksSignatureAndPin(t *testing.T) {
	t.Parallel()
	shell := newPolicyShell(t)
	checksumLine := shell.RequireSuccess("sha256sum t/policy.json")
	policyHash := "sha256:" + strings.Fields(checksumLine)[0]
	shell.RequireSuccess("wavetank policy show t/policy.json", policyHash, "64 64 2]", "fits")

	shell.RequireSuccess("wavetank policy sign t/policy.json --key a.key")
	shell.RequireSuccess("wavetank policy verify t/policy.json --signer a.pub --pin "+policyHash, "verified")
	shell.RequireExitCode(clitest.ExitFailed, "wavetank policy verify t/policy.json --signer b.pub --json",
		`"verified": false`, "another key")
	requireRejections(t, shell, "wavetank policy", []rejectionCase{
		{arguments: "verify t/policy.json", expectedOutput: "needs --signer"},
		{arguments: "verify t/policy.json --signer '' --pin " + policyHash, expectedOutput: "--signer is empty"},
		{arguments: "verify t/policy.json --pin 12ab", expectedOutput: "64 hex digits"},
		{arguments: "verify t/policy.json --signer a.pub --signature b.pub", expectedOutput: "has 64"},
		{arguments: "sign t/policy.json --key a.pub --out x", expectedOutput: "PRIVATE KEY"},
	})

	// A public key may have a byte order mark and CRLF line endings, or CR line endings.
	shell.RequireSuccess(`(printf '\xef\xbb\xbf'; sed 's/$/\r/' a.pub) > windows.pub`)
	shell.RequireSuccess("wavetank policy verify t/policy.json --signer windows.pub")
	shell.RequireSuccess(`tr '\n' '\r' < a.pub > cr.pub; wavetank policy verify t/policy.json --signer cr.pub`)

	shell.RequireSuccess(`sed -i 's/"seed":1/"seed":2/' t/policy.json`)
	shell.RequireExitCode(clitest.ExitFailed, "wavetank policy verify t/policy.json --signer a.pub", "REJECTED")
}

func TestPolicyCommandsProtectPrivateKey(t *testing.T) {
	t.Parallel()
	shell := newPolicyShell(t)
	shell.RequireSuccess("umask 0; wavetank policy keygen c; stat -c mode=%a c.key", "mode=600")

	// The first 24 base64 characters of the PEM body contain the PKCS #8 header, which is the same for every ed25519 key.
	const keyHeaderLength = 24
	keyFile := shell.ReadFile("a.key")
	keyBody := strings.Split(keyFile, "\n")[1]
	keySecret := keyBody[keyHeaderLength:]
	for _, arguments := range []string{
		"keygen a",
		"sign t/policy.json --key a.key --out a.key",
		"export t/policy.json --onnx a.key",
		"show a.key",
		"verify t/policy.json --signer a.key",
		"verify t/policy.json --signer a.pub --signature a.key",
	} {
		result := shell.RequireRejection("wavetank --log debug policy "+arguments, "a.key")
		if result.Contains(keySecret) {
			t.Errorf("policy %s printed the private key", arguments)
		}
		if shell.ReadFile("a.key") != keyFile {
			t.Errorf("policy %s modified the private key file", arguments)
		}
	}

	// If the public key exists, keygen must not leave a private key that does not match it.
	shell.RequireRejection("rm b.key; wavetank policy keygen b", "b.pub exists")
	shell.RequireSuccess("test ! -e b.key")
}

func TestPolicyKeysAndSignaturesAreCompatibleWithOpenSSL(t *testing.T) {
	t.Parallel()
	testenv.RequireTool(t, "openssl")
	newPolicyShell(t).RequireSuccess(`wavetank policy sign t/policy.json --key a.key
openssl pkeyutl -verify -rawin -pubin -inkey a.pub -in t/policy.json -sigfile t/policy.json.sig
openssl genpkey -algorithm ed25519 -out o.key; openssl pkey -in o.key -pubout -out o.pub
openssl pkeyutl -sign -rawin -inkey o.key -in t/policy.json -out o.sig
wavetank policy verify t/policy.json --signer o.pub --signature o.sig
wavetank policy sign t/policy.json --key o.key --out ours.sig; cmp o.sig ours.sig`)
}

// evaluateONNXScript runs the ONNX checker on the model at argv[1], and evaluates the model with NumPy by the definitions of
// its operators. It reads the states from standard input and writes their Q-values to standard output, both as JSON.
const evaluateONNXScript = `
import json, sys, numpy, onnx, onnx.numpy_helper

model = onnx.load(sys.argv[1])
onnx.checker.check_model(model, full_check=True)

operators = {
    "Sub": numpy.subtract,
    "Div": numpy.divide,
    "Clip": numpy.clip,
    "Gemm": lambda a, b, c: a @ b + c,
    "Relu": lambda x: numpy.maximum(x, 0),
}
values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
values["state"] = numpy.array(json.load(sys.stdin), dtype=numpy.float32)
for node in model.graph.node:
    assert not node.attribute
    values[node.output[0]] = operators[node.op_type](*(values[name] for name in node.input))
json.dump(values["q"].tolist(), sys.stdout)
`

// sampleStates returns 200 states with featureCount features each, drawn uniformly from [-0.5, 1.5) with a fixed seed.
func sampleStates(featureCount int) [][]float32 {
	random := keyed.New(1, "states").Stream()
	states := make([][]float32, 200)
	for i := range states {
		for range featureCount {
			states[i] = append(states[i], float32(random.Between(-0.5, 1.5)))
		}
	}
	return states
}

// evaluateWithONNX exports the policy at policyPath, and returns the Q-values that evaluateONNXScript computes for each state.
func evaluateWithONNX(t *testing.T, shell *clitest.Shell, interpreter, policyPath string, states [][]float32) [][]float64 {
	t.Helper()
	statesJSON, err := json.Marshal(states)
	if err != nil {
		t.Fatal(err)
	}
	shell.WriteFile("states.json", string(statesJSON))
	shell.WriteFile("evaluate.py", evaluateONNXScript)

	shell.RequireSuccess("rm -f m.onnx; wavetank policy export " + policyPath + " --onnx m.onnx")
	stdout := shell.RequireSuccess(interpreter + " evaluate.py m.onnx < states.json")
	return shell.DecodeJSON[[][]float64](stdout)
}

func TestExportedONNXModelIsValidAndMatchesQValues(t *testing.T) {
	t.Parallel()
	interpreter := requirePythonModule(t, "onnx")
	shell := newPolicyShell(t)

	// Unlike the trust policy, the bundled policy has a scaler and dueling heads.
	for _, policyPath := range []string{shell.ResolvePath("t/policy.json"), findBundledPolicyPath(t)} {
		policy, err := rl.ReadPolicy(policyPath)
		if err != nil {
			t.Fatal(err)
		}
		states := sampleStates(len(policy.Task.Features))
		onnxQValues := evaluateWithONNX(t, shell, interpreter, policyPath, states)

		actor := policy.NewActor()
		for stateIndex, state := range states {
			for action, qValue := range actor.ComputeQValues(state) {
				actual := onnxQValues[stateIndex][action]
				expected := float64(qValue)
				tolerance := 1e-4 * max(1, math.Abs(expected))
				isWithinTolerance := math.Abs(actual-expected) <= tolerance // false for NaN
				if !isWithinTolerance {
					t.Fatalf("%s: Q(%v, %d) is %g in ONNX, expected %g", policyPath, state, action, actual, expected)
				}
			}
		}
	}
}

func TestRunAcceptsOnlyPinnedAndSignedPolicy(t *testing.T) {
	t.Parallel()
	shell := newPolicyShell(t)
	shell.RequireSuccess("cp " + findBundledPolicyPath(t) + " p.json; wavetank policy sign p.json --key a.key")
	policyHash := strings.TrimSpace(shell.RequireSuccess(`wavetank policy show dqn | awk '$1 == "hash" { print $2 }'`))
	shell.WriteFile("d.yaml", `{nodes: 6, duration: 1d, defense: {controller: dqn, policy: p.json, inference: fixed, every_node: true,
  pin: "`+policyHash+`", signer: a.pub, signature: p.json.sig}}`)

	summary := shell.RequireSummary("wavetank run d.yaml --engine memory --out d --json")
	deployment := summary.Defense.Deployment
	if *deployment.PolicyHash != policyHash {
		t.Errorf("the policy hash in the summary is %s, expected %s", *deployment.PolicyHash, policyHash)
	}
	if !*deployment.Pinned || !*deployment.Signed || !*deployment.Agreed {
		t.Errorf("pinned=%t, signed=%t and agreed=%t, expected all true", *deployment.Pinned, *deployment.Signed, *deployment.Agreed)
	}

	rerunSummary := shell.RequireSummary("wavetank run d/scenario.yaml --workers 2 --out again --json")
	if rerunSummary.Digest != summary.Digest {
		t.Errorf("the digest of the rerun on workers is %s, expected %s", rerunSummary.Digest, summary.Digest)
	}
	if !*rerunSummary.Defense.Deployment.Agreed {
		t.Error("the rerun on workers has agreed=false, expected true")
	}

	// Without defense.policy the bundled policy is used, and it has the same hash and signature as its copy p.json.
	shell.RequireSuccess("wavetank validate d.yaml --set defense.policy=null")

	// q.json differs from p.json by one space.
	shell.RequireSuccess(`cat a.pub a.key > both.pub; sed 's/"version":1/"version": 1/' p.json > q.json`)
	wrongHash := policyHash[:60] + "00000000000"
	requireRejections(t, shell, "wavetank run d.yaml --engine memory --out rejected --set", []rejectionCase{
		{arguments: "defense.policy=q.json", expectedOutput: "not the pinned"},
		{arguments: "defense.policy=q.json --set defense.pin=null", expectedOutput: "not a signature"},
		{arguments: "defense.policy=null --set defense.pin=" + wrongHash, expectedOutput: "not the pinned"},
		{arguments: "defense.signer=b.pub", expectedOutput: "another key"},
		{arguments: "defense.signer=both.pub", expectedOutput: "contains a private key"},
		{arguments: "defense.signature=null", expectedOutput: "needs defense.signature"},
		{arguments: "'defense={signer: a.key, signature: a.key, policy: a.key}'", expectedOutput: "does nothing"},
		{arguments: "'defense={controller: static, govern: true}'", expectedOutput: "something to propose"},
		{arguments: "defense.governance.grace=1d", expectedOutput: "unless defense.govern"},
	})
	shell.RequireSuccess("test ! -e rejected; ! grep -r 'PRIVATE KEY' d again")
}
