package main

import (
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

// assertContains fails the test unless text contains each of expectedSubstrings. description names text in the failure message.
func assertContains(t *testing.T, description, text string, expectedSubstrings ...string) {
	t.Helper()
	for _, expected := range expectedSubstrings {
		if !strings.Contains(text, expected) {
			t.Errorf("%s does not contain %q:\n%s", description, expected, text)
		}
	}
}

// assertNamesEscaped fails the test unless the HTML or SVG file at filePath has no script element, and has an element with each
// of expectedTexts as its whole text.
func assertNamesEscaped(t *testing.T, shell *clitest.Shell, filePath string, expectedTexts ...string) {
	t.Helper()
	markup := shell.ReadFile(filePath)
	if strings.Contains(markup, "<script") {
		t.Errorf("%s contains a script element, expected none:\n%s", filePath, markup)
	}
	for _, expectedText := range expectedTexts {
		assertContains(t, filePath, markup, ">"+expectedText+"<")
	}
}

func TestRunReportIsReproducibleFromRunDirectory(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", clitest.HTMLInjectionScenario)
	shell.RequireSuccess("wavetank run s.yaml --engine memory --out a", "a/report.html")
	shell.RequireSuccess("wavetank run s.yaml --engine memory --out b --no-report; test ! -e b/report.html")
	shell.RequireSuccess("wavetank report b --figures SVG,pdf; cmp a/report.html b/report.html",
		"b/figures/difficulty.svg", "b/figures/trust.pdf")
	shell.RequireSuccess("wavetank report a --out c --json; cmp a/report.html c/report.html", `"status": "passed"`)
	requireRejections(t, shell, "wavetank report", []rejectionCase{
		{arguments: "a --out b", expectedOutput: "overwrites nothing"},
		{arguments: "a --figures png", expectedOutput: "choose svg, pdf"},
		{arguments: "a --metric chain.height", expectedOutput: "for a sweep"},
		{arguments: ".", expectedOutput: "has no manifest.json"},
	})

	// A modified table marks the report and its figures as altered. A malformed table is an error.
	shell.RequireSuccess("sed -i '$d' b/trace/votes.jsonl; wavetank report b --figures svg --json; cat b/figures/trust.svg",
		`"status": "altered"`, "note: altered: The directory has changed since the run, in trace/votes.jsonl,", "ALTERED RUN")
	shell.RequireRejection("echo '{' >> b/trace/rounds.jsonl; wavetank report b", "b/trace/rounds.jsonl:")

	// A training directory has a report too, which is incomplete without the policy.
	shell.RequireSuccess(`wavetank train trust a --episodes 2 --out trained; grep -c 'id="reward"' trained/report.html`)
	shell.RequireSuccess("rm trained/policy.json; wavetank report trained --json", `"status": "incomplete"`)
}

func TestSweepReportShowsIntervalsAndEscapesNames(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{name: =1+1, nodes: 8, duration: 1d, adversaries: {wave: {kind: wave}}}")
	shell.RequireSuccess(`wavetank sweep s.yaml --seeds 2 --keep all --out plain; test -z "$(find plain -name report.html)"`)
	shell.RequireSuccess(`wavetank sweep s.yaml --vary 'name="=1+1","<script>"' --seeds 3 --keep all --report --out out`)
	shell.RequireSuccess("test -s out/runs/v1-s3/report.html")

	// The columns of the printed row are the variant, the run count, and the mean with its confidence interval.
	printedRow := shell.RequireSuccess("wavetank sweep show out --metric adversaries.wave.advantage_pct | grep '^<script>' | head -1")
	printedInterval := strings.Join(strings.Fields(printedRow)[2:], " ")
	assertNamesEscaped(t, shell, "out/report.html", printedInterval, "&lt;script&gt;")

	// A leading apostrophe prevents a spreadsheet from evaluating the name as a formula.
	rows, err := csv.NewReader(strings.NewReader(shell.ReadFile("out/results.csv"))).ReadAll()
	if err != nil {
		t.Fatalf("cannot parse results.csv: %v", err)
	}
	cells := slices.Concat(rows...)
	if slices.Contains(cells, "=1+1") || !slices.Contains(cells, "'=1+1") {
		t.Errorf("the rows of results.csv are %q, expected the cell '=1+1 and no cell =1+1", rows)
	}

	shell.RequireSuccess("sed -i '$d' out/runs.jsonl; wavetank report out --figures svg; cat out/figures/mean-chain-stale-rate.svg",
		"INCOMPLETE SWEEP: 1 run missing")
}

func TestAuditReportEscapesOperatorNames(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteInjectionAudit()
	shell.RequireSuccess("wavetank report audit.json --figures svg", "audit-report/figures/advantage.svg")
	for _, filePath := range []string{"audit.html", "audit-report/report.html", "audit-report/figures/advantage.svg"} {
		assertNamesEscaped(t, shell, filePath, "&lt;script&gt;alert(1)&lt;/script&gt;", "=1+1")
	}
	shell.RequireSuccess("cat audit.html", "/script&gt;” switches its hashrate, and gains by it")

	// The PDF font has no Chinese glyphs.
	shell.RequireSuccess("sed 's/=1+1/矿池/' audit.json > named.json; wavetank report named.json --figures pdf",
		`advantage.pdf has ? for the characters of ["矿池"]`)

	shell.RequireRejection("wavetank audit --report blocks.jsonl mined", "ends in .html")
	shell.RequireRejection("wavetank report mined/summary.json", "is not what wavetank audit --json prints")
}

// newShellWithRun returns a shell whose directory has a short run, with its report, in run/.
func newShellWithRun(t *testing.T) *clitest.Shell {
	t.Helper()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 5, duration: 3d, network: {topology: {kind: full}}, adversaries: {w: {kind: wave}}}")
	shell.RequireSuccess("wavetank run s.yaml --engine memory --out run")
	return shell
}

func TestAuditReportOverwritesNoFile(t *testing.T) {
	t.Parallel()
	shell := newShellWithRun(t)
	shell.RequireSuccess("echo notes > notes.html; wavetank audit run --report first.html")
	for _, path := range []string{"notes.html", "first.html", "run/report.html"} {
		expected := shell.ReadFile(path)
		shell.RequireRejection("wavetank audit run --theta 0.5 --report "+path, path+" exists")
		if shell.ReadFile(path) != expected {
			t.Errorf("the rejected audit changed %s", path)
		}
	}
}

func TestReportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	shell := newShellWithRun(t)
	shell.RequireSuccess("wavetank report run --figures svg,pdf; wavetank report run --figures svg,pdf --width 400")
	for _, path := range []string{"run/report.html", "run/figures/difficulty.svg", "run/figures/difficulty.pdf"} {
		const expected = "the user's own file"
		shell.WriteFile(path, expected)
		shell.RequireRejection("wavetank report run --figures svg,pdf", path+" exists and was not written by wavetank")
		if actual := shell.ReadFile(path); actual != expected {
			t.Errorf("%s contains %.40q, expected %q", path, actual, expected)
		}
		shell.RequireSuccess("rm " + path)
	}
}

func TestReportMarksEditedSummaryAsAltered(t *testing.T) {
	t.Parallel()
	shell := newShellWithRun(t)
	shell.RequireSuccess(`sed -i.old -E 's/"profit_pct": [^,]*/"profit_pct": 555/' run/summary.json; wavetank report run --json`,
		`"status": "altered"`, "in summary.json")
}

// fetchBody returns the response body of a GET request for url.
func fetchBody(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestLivePageDoesNotChangeDigest(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", clitest.HTMLInjectionScenario)
	expectedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json").Digest

	// The event stream stays open until the run has ended, and --linger keeps the server up after that.
	process, pageURL := shell.StartLiveRun("wavetank run s.yaml --live 0 --linger 10m --out watched")
	events := fetchBody(t, pageURL+"events")
	assertContains(t, "the event stream", events, "event: result", expectedDigest)
	metrics := fetchBody(t, pageURL+"metrics")
	assertContains(t, "the metrics page", metrics, "wavetank_progress_ratio 1\n")

	exitCode, stderr := process.InterruptAndWait()
	if exitCode != clitest.ExitPassed {
		t.Errorf("SIGINT after a passed run gave the exit code %d, expected %d:\n%s", exitCode, clitest.ExitPassed, stderr)
	}

	shell.RequireRejection("wavetank run s.yaml --linger 1s", "needs --live")
	shell.RequireRejection("wavetank run s.yaml --live nowhere --out none", "--live nowhere")
	shell.RequireSuccess("test ! -e none")
}
