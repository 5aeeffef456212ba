package integration

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestPagesRenderInBrowser(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	tab := newBrowserTab(t)

	checkStaticReports(shell, tab)
	checkLivePage(t, shell, tab)
}

// checkStaticReports checks the reports of a run, a sweep and an audit, each of which displays clitest.HTMLInjectionName.
func checkStaticReports(shell *clitest.Shell, tab *browserTab) {
	shell.WriteFile("s.yaml", clitest.HTMLInjectionScenario)
	shell.RequireSuccess("wavetank run s.yaml --engine memory --out run")
	shell.RequireSuccess("wavetank sweep s.yaml --seeds 2 --vary mining.difficulty.kind=epoch,asert --report --out sweep")
	shell.WriteInjectionAudit()

	for _, reportPath := range []string{"run/report.html", "sweep/report.html", "audit.html"} {
		pageURL := "file://" + shell.ResolvePath(reportPath)
		tab.openPage(pageURL)
		tab.checkPage(pageURL, clitest.HTMLInjectionName)
	}
}

// checkLivePage checks the page of a running run when it loads, after an update, and after the run is interrupted.
func checkLivePage(t *testing.T, shell *clitest.Shell, tab *browserTab) {
	// A run on the wall clock uses almost no CPU while the browser works.
	// With a link delay of 10 minutes, no load on the test machine makes the run exceed its lateness limit.
	shell.WriteFile("live.yaml", `
name: "`+clitest.HTMLInjectionName+`"
nodes: 3
duration: 1h
network: {latency: {kind: constant, delay: 10m}}
mining: {block_time: 1s}
`)
	process, pageURL := shell.StartLiveRun("wavetank run live.yaml --clock wall --live 127.0.0.1:0")
	tab.openPage(pageURL)
	tab.checkPage(pageURL, clitest.HTMLInjectionName)

	// An update replaces the main element, and must keep the details element open.
	const markMainScript = `document.querySelector("details").open = true; document.querySelector("main").id = "old"`
	if _, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string](markMainScript)); err != nil {
		t.Fatal(err)
	}
	tab.waitForElement("main:not(#old):has(#forks) details[open]")
	tab.checkPage(pageURL, "of 1h done")

	exitCode, stderr := process.InterruptAndWait()
	if exitCode != clitest.ExitInvalid {
		t.Errorf("the interrupted run exited with code %d, expected %d:\n%s", exitCode, clitest.ExitInvalid, stderr)
	}
	tab.waitForElement(".invalid")
	tab.checkPage(pageURL, "This run is invalid")
}

const (
	// browserTimeout limits the start of Chromium, and each wait for an element.
	browserTimeout = 3 * time.Minute

	laptopWidthPixels    = 1280
	phoneWidthPixels     = 375
	viewportHeightPixels = 800

	// emptyIconURL is the favicon of every page. Loading it does not use the network.
	emptyIconURL = "data:,"
)

// browserTab is a tab of headless Chromium that records the requests and the console output of the current page.
type browserTab struct {
	t   *testing.T
	ctx context.Context

	mutex       sync.Mutex // guards the fields below
	requestURLs []string
	// consoleMessages has an entry for each log entry, console call, uncaught exception and JavaScript dialog.
	consoleMessages []string
}

// newBrowserTab starts a Chromium that resolves no host but 127.0.0.1, and stops it when the test ends.
func newBrowserTab(t *testing.T) *browserTab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.RequireTool(t, "chromium")),
		chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(browserTimeout),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	browserContext, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	tabContext, closeTab := chromedp.NewContext(browserContext)
	t.Cleanup(closeTab)

	tab := &browserTab{t: t, ctx: tabContext}
	if err := chromedp.Listen(tabContext, tab.recordEvent); err != nil {
		t.Fatal(err)
	}
	return tab
}

func (b *browserTab) recordEvent(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requestURLs = append(b.requestURLs, event.Request.URL)
	case *log.EventEntryAdded:
		b.consoleMessages = append(b.consoleMessages, event.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown, *page.EventJavascriptDialogOpening:
		b.consoleMessages = append(b.consoleMessages, fmt.Sprintf("%T %[1]v", event))
	}
}

func (b *browserTab) runAction(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, action); err != nil {
		b.t.Fatal(err)
	}
}

// openPage discards the recorded events of the previous page, and navigates to pageURL.
func (b *browserTab) openPage(pageURL string) {
	b.t.Helper()
	b.mutex.Lock()
	b.requestURLs = nil
	b.consoleMessages = nil
	b.mutex.Unlock()

	b.runAction(chromedp.Navigate(pageURL))
}

func (b *browserTab) waitForElement(cssSelector string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.WaitReady(chromedp.CSS(cssSelector))); err != nil {
		b.t.Fatalf("no element matches %s: %v", cssSelector, err)
	}
}

// checkPage checks the layout of the current page, and the events recorded since it was opened.
func (b *browserTab) checkPage(pageURL, expectedText string) {
	b.t.Helper()
	b.checkLayout(pageURL, expectedText)
	b.checkRecordedEvents(pageURL)
}

// findLayoutProblemsScript is a JavaScript function that returns a message for each defect of the rendered page.
// Its sizes are in CSS pixels. Two labels may intersect by 2 pixels horizontally or 3 vertically.
const findLayoutProblemsScript = `((expectedText) => {
	const problems = [];
	const root = document.documentElement;
	if (!root.innerText.includes(expectedText)) problems.push("the page does not contain " + expectedText);
	if (document.querySelector("main script, main img")) problems.push("an unescaped name created an element");
	if (root.scrollWidth > root.clientWidth) problems.push("the page scrolls horizontally");
	if (!document.querySelector("figure")) problems.push("the page has no figure");

	const isOverlapping = (a, b) => a.left + 2 < b.right && b.left + 2 < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
	for (const figure of document.querySelectorAll("figure")) {
		const visibleImages = [...figure.querySelectorAll("svg")].filter((svg) => svg.clientWidth > 0);
		if (visibleImages.length != 1) problems.push(figure.id + " has " + visibleImages.length + " visible images, expected 1");

		const labels = [...visibleImages[0].querySelectorAll("text")]
			.map((element) => ({text: element.textContent, box: element.getBoundingClientRect()}))
			.filter((label) => label.text);
		labels.forEach((label, index) => {
			if (label.box.height < 12) problems.push(label.text + " is less than 12 pixels high");
			for (const other of labels.slice(0, index)) {
				if (isOverlapping(label.box, other.box)) problems.push(label.text + " overlaps " + other.text);
			}
		});
	}
	return problems;
})`

// checkLayout runs findLayoutProblemsScript at the viewport widths of a laptop and a phone.
func (b *browserTab) checkLayout(pageURL, expectedText string) {
	b.t.Helper()
	expression := fmt.Sprintf("%s(%q)", findLayoutProblemsScript, expectedText)
	for _, widthPixels := range []int64{laptopWidthPixels, phoneWidthPixels} {
		b.runAction(chromedp.EmulateViewport(widthPixels, viewportHeightPixels))
		problems, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](expression))
		if err != nil || len(problems) > 0 {
			b.t.Errorf("%s at a width of %d pixels: error %v and problems %q, expected none", pageURL, widthPixels, err, problems)
		}
	}
}

// checkRecordedEvents checks that the page requested only URLs that begin with pageURL, and that its console is empty.
func (b *browserTab) checkRecordedEvents(pageURL string) {
	b.t.Helper()
	b.mutex.Lock()
	defer b.mutex.Unlock()

	if len(b.requestURLs) == 0 {
		b.t.Errorf("%s: no request was recorded, expected at least the request for the page", pageURL)
	}
	for _, requestURL := range b.requestURLs {
		if !strings.HasPrefix(requestURL, pageURL) && requestURL != emptyIconURL {
			b.t.Errorf("%s requested the external resource %s", pageURL, requestURL)
		}
	}
	if len(b.consoleMessages) > 0 {
		b.t.Errorf("%s has the console messages %q, expected none", pageURL, b.consoleMessages)
	}
}
