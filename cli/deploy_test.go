package cli_test

import (
	"path/filepath"
	"testing"
)

func TestDeployResolvesSymlinksInMountedPaths(t *testing.T) {
	enterSymlinkedProject(t)
	linkPath, err := filepath.Abs("link")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(linkPath)

	const expectedMounts = `/project/map"}\n.*/project/scenarios/s.yaml"}\n$`
	for _, scenarioPath := range []string{"s.yaml", "../scenarios/s.yaml"} {
		requireCommand(t, exitPassed, expectedMounts, "deploy", "compose", scenarioPath, "--workers", "2")
	}
}

func TestDeploySweepMountsFilesOfAllVariantsAndUsesFirstName(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": "{duration: 1h, network: {topology: {kind: file, path: a}}}",
		"a":      "0 1\n",
		"b":      "0 1\n1 2\n",
	})

	requireCommand(t, exitPassed, `(?s)name: wavetank-one-sweep}.*/a", readOnly.*/b", readOnly`,
		"deploy", "kubernetes", "s.yaml", "--shards", "2", "--vary", "name=one,two", "--vary", "network.topology.path=a,b")
}
