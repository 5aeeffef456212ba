package live

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

const testScenario = `
nodes: 12
duration: 2d
consensus: hybrid
pbft: {validators: 4}
trust: {model: reputation}
defense: {controller: static}
adversaries: {wave: {kind: wave}}
faults: [{kind: crash, at: 20h, for: 6h, nodes: n8-n10}]
`

// mustSucceed returns value, and panics if err is not nil.
func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startServer starts a server for testScenario on a free loopback port, and closes it when the test ends.
func startServer(t *testing.T) (*Server, *scenario.Scenario) {
	parsed := mustSucceed(scenario.Parse("test.yaml", []byte(testScenario)))
	s := mustSucceed(parsed.Resolve())

	server := mustSucceed(Listen(t.Context(), "0", report.NewRunCollector(s)))
	t.Cleanup(server.Close)
	return server, s
}

// fetchUncached invalidates the caches of server and requests path from it. An empty hostHeader selects the server's
// address. If the request fails, the status code is 0 and the body is the error message.
func fetchUncached(server *Server, path, hostHeader string) (statusCode int, body string) {
	server.invalidateCaches()

	request := mustSucceed(http.NewRequest(http.MethodGet, server.URL()+path, nil))
	request.Host = hostHeader
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(mustSucceed(io.ReadAll(response.Body)))
}

// assertResponseContains checks that the response for path contains each of expectedTexts, and returns its body.
func assertResponseContains(t *testing.T, server *Server, path string, expectedTexts ...string) string {
	t.Helper()
	statusCode, body := fetchUncached(server, path, "")
	for _, expected := range expectedTexts {
		if !strings.Contains(body, expected) {
			t.Errorf("response for /%s = status %d with %d bytes, expected it to contain %q", path, statusCode, len(body), expected)
		}
	}
	return body
}

// assertHalfwayResponses checks the page and the metrics of testScenario after one of its two days.
func assertHalfwayResponses(t *testing.T, server *Server, progress orchestrator.Progress) {
	t.Helper()
	// UpdateProgress leaves the rows pending if the event stream holds the mutex at that moment.
	server.collectorMutex.Lock()
	server.flushPendingRows()
	server.collectorMutex.Unlock()

	assertResponseContains(t, server, "", "50% of 2d done", "crash of n8-n10", `id="trust"`, `id="flags"`, `id="topology"`)
	metrics := assertResponseContains(t, server, "metrics",
		"wavetank_progress_ratio 0.5\n",
		"wavetank_virtual_time_seconds 86400\n",
		"wavetank_peers_cut_off 3\n",
		fmt.Sprintf("wavetank_chain_height %d\n", progress.Height),
		`wavetank_trust_score{node="n`,
		`wavetank_status{status="running"} 1`,
	)
	if problems := mustSucceed(promlint.New(strings.NewReader(metrics)).Lint()); len(problems) > 0 {
		t.Errorf("promlint problems = %v, expected none", problems)
	}
}

func TestServerShowsRunWithoutBlockingOrChangingIt(t *testing.T) {
	server, s := startServer(t)
	assertResponseContains(t, server, "", "The run is starting", ">wave<")

	// This client requests the event stream and never reads it.
	stalledClient := mustSucceed(net.Dial("tcp", server.listener.Addr().String()))
	defer stalledClient.Close()
	fmt.Fprint(stalledClient, "GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")

	var concurrentClient sync.WaitGroup
	handleProgress := func(progress orchestrator.Progress) {
		server.UpdateProgress(progress)
		switch progress.Now {
		case 2 * units.Hour: // simulates a request that stalls with the mutex held; a run that waited for it would deadlock
			server.collectorMutex.Lock()
		case 10 * units.Hour:
			server.collectorMutex.Unlock()
		case units.Day:
			assertHalfwayResponses(t, server, progress)
			concurrentClient.Go(func() { // gives the race detector requests that overlap with the run
				for range 5 {
					fetchUncached(server, "", "")
				}
			})
		}
	}
	directory := t.TempDir()
	summary := mustSucceed(orchestrator.Run(t.Context(), s, orchestrator.Options{
		Engine:          memory.NewLauncher(),
		OutputDirectory: directory,
		OnRow:           server.ObserveRow,
		OnProgress:      handleProgress,
	}))
	concurrentClient.Wait()

	summaryWithoutServer := mustSucceed(orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: memory.NewLauncher()}))
	if expected := summaryWithoutServer.Digest; summary.Digest != expected || expected == "" {
		t.Errorf("digest = %q, expected the non-empty digest of the run without a server, %q", summary.Digest, expected)
	}

	// The pages are equal only if no row was lost while the mutex was held.
	expectedHTML := mustSucceed(mustSucceed(report.LoadRunPage(directory)).RenderHTML())
	finalHTML := mustSucceed(mustSucceed(server.FinishRun(summary, directory)).RenderHTML())
	if !bytes.Equal(finalHTML, expectedHTML) {
		t.Errorf("the page from FinishRun (%d bytes) differs from that of the directory (%d bytes)", len(finalHTML), len(expectedHTML))
	}
	if _, servedHTML := fetchUncached(server, "", ""); servedHTML != string(expectedHTML) {
		t.Errorf("the served page (%d bytes) differs from that of the directory (%d bytes)", len(servedHTML), len(expectedHTML))
	}

	assertResponseContains(t, server, "events", "event: result\ndata: <!doctype html>\n")
	assertResponseContains(t, server, "metrics",
		`wavetank_status{status="passed"} 1`,
		fmt.Sprintf("wavetank_blocks_mined_total %d\n", summary.Chain.MinedCount),
		fmt.Sprintf("wavetank_committed_height %d\n", *summary.PBFT.CommittedHeight),
	)
}

func TestServerDefaultsToLoopbackAndRejectsOtherHostNames(t *testing.T) {
	server, _ := startServer(t)
	if expectedPrefix := "http://127.0.0.1:"; !strings.HasPrefix(server.URL(), expectedPrefix) {
		t.Errorf("URL = %q, expected the prefix %q", server.URL(), expectedPrefix)
	}

	testCases := []struct {
		hostHeader     string
		expectedStatus int
	}{
		{hostHeader: "", expectedStatus: http.StatusOK},
		{hostHeader: "LocalHost:9", expectedStatus: http.StatusOK},
		{hostHeader: "[::1]:9", expectedStatus: http.StatusOK},
		{hostHeader: "rebound.example:9", expectedStatus: http.StatusForbidden},
	}
	for _, testCase := range testCases {
		actual, _ := fetchUncached(server, "metrics", testCase.hostHeader)
		if actual != testCase.expectedStatus {
			t.Errorf("status for the Host header %q = %d, expected %d", testCase.hostHeader, actual, testCase.expectedStatus)
		}
	}
}

func TestListenRejectsOccupiedOrMalformedAddress(t *testing.T) {
	server, s := startServer(t)

	testCases := []struct{ address, expectedError string }{
		{address: server.listener.Addr().String(), expectedError: "choose another address"},
		{address: "localhost", expectedError: "expected a port"},
		{address: "http://localhost:1", expectedError: "expected a port"},
	}
	for _, testCase := range testCases {
		_, err := Listen(t.Context(), testCase.address, report.NewRunCollector(s))
		if err == nil || !strings.Contains(err.Error(), testCase.expectedError) {
			t.Errorf("error for %s = %v, expected it to contain %q", testCase.address, err, testCase.expectedError)
		}
	}
}
