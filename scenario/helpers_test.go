package scenario

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/trace"
)

func resolveText(text string, overrides ...string) (*Scenario, error) {
	source, err := Parse("s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return source.Resolve(overrides...)
}

func mustResolve(t *testing.T, text string, overrides ...string) *Scenario {
	t.Helper()
	s, err := resolveText(text, overrides...)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return s
}

// encodeScenario returns the scenario.yaml that a run of s would store.
func encodeScenario(t *testing.T, s *Scenario) string {
	t.Helper()
	files, err := s.EncodeFiles()
	if err != nil {
		t.Fatal(err)
	}
	return string(files[trace.ScenarioFile])
}

func resolveAndEncode(t *testing.T, text string, overrides ...string) string {
	t.Helper()
	return encodeScenario(t, mustResolve(t, text, overrides...))
}

// assertRejected fails the test unless resolving text with overrides gives an error that contains expectedMessage.
func assertRejected(t *testing.T, expectedMessage, text string, overrides ...string) {
	t.Helper()
	if _, err := resolveText(text, overrides...); err == nil || !strings.Contains(err.Error(), expectedMessage) {
		t.Errorf("%.100q with %q: the error is %v, expected %q", text, overrides, err, expectedMessage)
	}
}
