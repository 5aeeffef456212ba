package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/trace"
)

const (
	// httpTimeout limits the time that a client may take to send a request or to receive one page.
	httpTimeout = 20 * time.Second
	// shutdownTimeout limits the time for which Close waits for event streams to deliver the final page.
	shutdownTimeout = 500 * time.Millisecond
	// maxStreamCount limits the number of open event streams, and separately the number of concurrent metrics requests.
	maxStreamCount = 64
)

// Server is the HTTP server of one run. ObserveRow, UpdateProgress and FinishRun must not be called concurrently.
type Server struct {
	listener   net.Listener
	httpServer *http.Server

	// pendingRows contains the rows, up to pendingProgress, that the collector has not yet received.
	// Only the run's goroutine accesses these two fields.
	pendingRows     []trace.Row
	pendingProgress orchestrator.Progress

	// collectorMutex guards the four fields below it. It is never held while a page is rendered or written to a client.
	collectorMutex    sync.Mutex
	collector         *report.RunCollector
	collectedProgress orchestrator.Progress
	// finalPage and finalStatus have their zero values until FinishRun.
	finalPage   *report.Page
	finalStatus analysis.Status

	// runEnded is closed by FinishRun.
	runEnded chan struct{}
	// streamSemaphore contains one element for each open event stream.
	streamSemaphore chan struct{}

	pageCache    expiringCache[*renderedPage]
	metricsCache expiringCache[metricsSnapshot]
}

// Listen starts a server on address, which is "host:port" or a port alone. The default host is 127.0.0.1.
// The server takes ownership of collector.
func Listen(ctx context.Context, address string, collector *report.RunCollector) (*Server, error) {
	host, port, err := parseListenAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for any free port", err)
	}

	s := &Server{
		listener:        listener,
		collector:       collector,
		runEnded:        make(chan struct{}),
		streamSemaphore: make(chan struct{}, maxStreamCount),
	}
	s.httpServer = &http.Server{
		Handler:           s.newHandler(host),
		ReadHeaderTimeout: httpTimeout,
		ReadTimeout:       httpTimeout,
		WriteTimeout:      httpTimeout,
		IdleTimeout:       time.Minute,
	}
	go func() { _ = s.httpServer.Serve(listener) }() // a server error must not end the run
	return s, nil
}

func parseListenAddress(address string) (host, port string, err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}

	host, port, err = net.SplitHostPort(address)
	isPortNumeric := port != "" && strings.Trim(port, "0123456789") == ""
	if err != nil || !isPortNumeric {
		return "", "", errors.New("expected a port or host:port, such as 127.0.0.1:8080")
	}

	if host == "" {
		host = "127.0.0.1"
	}
	return host, port, nil
}

// URL returns the URL of the live page.
func (s *Server) URL() string {
	return "http://" + s.listener.Addr().String() + "/"
}

// ObserveRow buffers row for the collector. It is the OnRow callback of [orchestrator.Options].
func (s *Server) ObserveRow(row trace.Row) {
	s.pendingRows = append(s.pendingRows, row)
}

// UpdateProgress passes the buffered rows to the collector, unless a request is using the collector. It never blocks on
// a request. It is the OnProgress callback of [orchestrator.Options].
func (s *Server) UpdateProgress(progress orchestrator.Progress) {
	s.pendingProgress = progress
	if !s.collectorMutex.TryLock() {
		return
	}
	defer s.collectorMutex.Unlock()
	s.flushPendingRows()
}

// flushPendingRows passes pendingRows to the collector. The caller must hold collectorMutex.
func (s *Server) flushPendingRows() {
	for _, row := range s.pendingRows {
		s.collector.Observe(row)
	}
	clear(s.pendingRows)
	s.pendingRows = s.pendingRows[:0]
	s.collectedProgress = s.pendingProgress
}

// FinishRun builds and returns the final page of the run in directory, and serves that page from then on. If it returns
// an error, the server serves a page with only the status and the reasons from summary. It must be called at most once.
func (s *Server) FinishRun(summary *analysis.Summary, directory string) (*report.Page, error) {
	s.collectorMutex.Lock()
	s.flushPendingRows()
	page, err := s.collector.BuildFinalPage(directory)
	if err == nil {
		s.finalPage = new(*page) // a copy, because the caller may modify page
	} else {
		s.finalPage = buildFallbackPage(summary)
	}
	s.finalStatus = summary.Status
	s.collectorMutex.Unlock()

	s.invalidateCaches()
	close(s.runEnded)
	return page, err
}

// buildFallbackPage returns the final page of a run whose directory cannot be read.
func buildFallbackPage(summary *analysis.Summary) *report.Page {
	return &report.Page{
		Kind:     "run",
		Title:    summary.Name,
		Status:   string(summary.Status),
		Severity: report.SeverityInvalid,
		Verdict:  "The run has ended, but its directory cannot be read.",
		Findings: summary.Reasons,
	}
}

func (s *Server) invalidateCaches() {
	s.pageCache.invalidateValue()
	s.metricsCache.invalidateValue()
}

// Close stops the server. If event streams are open, it first waits up to half a second for them to deliver the final page.
func (s *Server) Close() {
	if len(s.streamSemaphore) > 0 {
		_, _ = s.getRenderedPage() // fills the cache, so that rendering does not count against the timeout

		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		_ = s.httpServer.Shutdown(ctx) // connections that outlast the timeout are closed below
	}

	_ = s.httpServer.Close()
	_ = s.listener.Close() // necessary if Serve has not yet registered the listener
}
