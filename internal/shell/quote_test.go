package shell

import (
	"os/exec"
	"testing"
)

func TestQuotePathRoundTripsThroughShell(t *testing.T) {
	testCases := []struct{ path, expectedArgument string }{
		{path: "runs/a-1", expectedArgument: "runs/a-1"},
		{path: "my runs/it's $HOME ü*", expectedArgument: "my runs/it's $HOME ü*"},
		{path: "~", expectedArgument: "~"},
		{path: "-a.yaml", expectedArgument: "./-a.yaml"},
	}
	for _, testCase := range testCases {
		// printf ends each argument with a bar, which shows whether the shell split the path.
		actual, err := exec.Command("sh", "-c", "printf '%s|' "+QuotePath(testCase.path)).Output()
		expected := testCase.expectedArgument + "|"
		if err != nil || string(actual) != expected {
			t.Errorf("path %q: the shell printed %q (error %v), expected %q", testCase.path, actual, err, expected)
		}
	}
}
