package cli_test

import (
	"path/filepath"
	"testing"
)

func TestPolicyKeygenRejectsPathWithoutFileName(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{"trained/policy.json": ""})

	for _, keyName := range []string{"", ".", ".key", "trained/"} {
		requireCommand(t, exitBadInput, "has no file name", "policy", "keygen", keyName)
	}
	requireCommand(t, exitPassed, "wrote trained/release.key", "policy", "keygen", "trained/release")

	for pattern, expectedCount := range map[string]int{"*.key": 0, "*/*.key": 1} {
		keyPaths, err := filepath.Glob(pattern)
		if err != nil || len(keyPaths) != expectedCount {
			t.Errorf("%s matches %q with the error %v, expected %d files", pattern, keyPaths, err, expectedCount)
		}
	}
}

func TestPolicyPinIsDisabledByNullButNotByBlankValue(t *testing.T) {
	requireCommand(t, exitBadInput, "defense.pin: is empty", "validate", "defense-agent", "--set", `defense.pin=" "`)
	requireCommand(t, exitPassed, anyOutput, "validate", "defense-agent", "--set", "defense.pin=null")
}
