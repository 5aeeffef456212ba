package stdio

import (
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
)

const (
	resetRequest = `{"command":"reset"}`
	stepRequest  = `{"command":"step","actions":[10,3]}`
	// episodeStepCount is the number of steps in an episode of testScenario, with 12 blocks in a step.
	episodeStepCount = 3
	testScenario     = "{nodes: 4, seed: 20, duration: 28 blocks, adversaries: {wave: {kind: wave}}}"
)

// serveRequests returns the output after the handshake, and the error, of a server with two wave environments.
func serveRequests(t *testing.T, options Options, requests ...string) ([]byte, error) {
	t.Helper()
	source, err := scenario.Parse("test.yaml", []byte(testScenario))
	testenv.RequireNoError(t, err)
	options.EnvironmentCount = 2

	var output bytes.Buffer
	input := strings.NewReader(strings.Join(requests, "\n"))
	err = Serve(t.Context(), environment.Config{Source: source, Role: environment.DefaultWave()}, options, input, &output)
	firstLine, responses, _ := bytes.Cut(output.Bytes(), []byte("\n"))
	if !bytes.HasPrefix(firstLine, []byte(`{"protocol":1,"role":"wave","count":2,"features":["difficulty",`)) {
		t.Fatalf("the handshake is %s", firstLine)
	}
	return responses, err
}

func decodeResponses(t *testing.T, output []byte) (responses []response) {
	t.Helper()
	for line := range bytes.Lines(output) {
		var decoded response
		testenv.RequireNoError(t, json.Unmarshal(line, &decoded))
		responses = append(responses, decoded)
	}
	return responses
}

func listEpisodeRequests(laterRequests ...string) []string {
	return slices.Concat([]string{resetRequest}, slices.Repeat([]string{stepRequest}, episodeStepCount), laterRequests)
}

func TestBinaryFramesEqualJSONTimesteps(t *testing.T) {
	jsonOutput, err := serveRequests(t, Options{}, listEpisodeRequests()...)
	testenv.RequireNoError(t, err)
	var expected []byte
	for _, decoded := range decodeResponses(t, jsonOutput) {
		expected = append(expected, 0)
		for _, s := range decoded.Timesteps {
			for _, field := range []any{s.Observation, s.ActionMask, s.Reward, s.IsTerminated, s.IsTruncated, s.Seed, s.Position, s.Node} {
				expected, err = binary.Append(expected, binary.LittleEndian, field)
				testenv.RequireNoError(t, err)
			}
		}
	}

	actual, err := serveRequests(t, Options{IsBinary: true}, listEpisodeRequests()...)
	testenv.RequireNoError(t, err)
	if !bytes.Equal(actual, expected) {
		t.Errorf("the frames are\n%x, expected\n%x", actual, expected)
	}
}

func TestAutoresetStartsNextEpisodeInFollowingStep(t *testing.T) {
	output, err := serveRequests(t, Options{HasAutoreset: true}, listEpisodeRequests(stepRequest)...)
	testenv.RequireNoError(t, err)
	responses := decodeResponses(t, output)
	for index := range 2 {
		last, next := responses[episodeStepCount].Timesteps[index], responses[episodeStepCount+1].Timesteps[index]
		if !last.IsTruncated || last.Seed != int64(20+index) {
			t.Errorf("the last timestep of environment %d is %+v", index, last)
		}
		if next.IsTruncated || next.Position != 0 || next.Reward != 0 || next.Seed == last.Seed {
			t.Errorf("the next timestep of environment %d is %+v", index, next)
		}
	}
}

func TestBadRequestEndsServerWithError(t *testing.T) {
	cases := []struct{ request, expectedCode, expectedError string }{
		{`step 1`, "bad_request", `request 2: "step 1" is not a request`},
		{``, "bad_request", `request 2: "" is not a request`},
		{`{"command":"stop"}`, "bad_request", `the command is "stop"`},
		{`{"command":"step","action":1}`, "bad_request", `unknown object member name "action"`},
		{`{"command":"reset","seed":-1}`, "bad_request", "seed"},
		{`{"command":"step","actions":[1]}`, "invalid_action", "actions has 1 elements, expected 2"},
		{`{"command":"step","actions":[1,null]}`, "invalid_action", "actions[1] is null"},
		{`{"command":"step","actions":[1,11]}`, "invalid_action", "environment 1: invalid action: 11 is not from 0 to 10"},
		{strings.Repeat(" ", maxRequestBytes+1), "bad_request", "request 2 is longer than the limit"},
	}
	for _, c := range cases {
		output, err := serveRequests(t, Options{}, resetRequest, c.request, stepRequest)
		responses := decodeResponses(t, output)
		last := responses[len(responses)-1]
		if err == nil || len(responses) != 2 || !last.IsFatal || last.Code != c.expectedCode || !strings.Contains(last.Error, c.expectedError) {
			t.Errorf("%.40q gives the error %v and the response %+v, expected %s with %q", c.request, err, last, c.expectedCode, c.expectedError)
		}
	}
}

func TestFailedSummaryOrSaveKeepsEpisode(t *testing.T) {
	failingRequests := []string{`{"command":"summary","index":2}`, `{"command":"save"}`, `{"command":"save","directory":"."}`}
	requests := slices.Concat([]string{`{"command":"summary"}`}, listEpisodeRequests(failingRequests...))
	output, err := serveRequests(t, Options{}, append(requests, `{"command":"summary","index":1}`)...)
	testenv.RequireNoError(t, err)

	responses := decodeResponses(t, output)
	errorCount := len(slices.DeleteFunc(slices.Clone(responses), func(r response) bool { return r.Error == "" || r.IsFatal }))
	if summary := responses[len(responses)-1].Summary; errorCount != 4 || summary == nil || summary.Seed != 21 {
		t.Errorf("%d requests failed and the summary is %+v, expected 4 and that of seed 21", errorCount, summary)
	}
}
